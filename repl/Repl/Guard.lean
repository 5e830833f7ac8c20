import Lean.Parser
/-!
# What syntax may be elaborated

Elaboration can run code, so text is judged as a parsed tree, before it is elaborated.
-/
namespace Repl
open Lean

/-- The first part of a command that is not allowed. -/
abbrev Guard := Environment → Syntax → Option Syntax

def words (lines : List String) : List String := lines.foldr (·.splitOn " " ++ ·) []

/-- Keywords of Lean and Mathlib that run code, or that end the checking early. -/
def hazardWords := words [
  "#eval #eval! #exit #guard #guard_msgs #count_heartbeats #test #sample run_cmd run_elab run_meta run_tac run_conv",
  "by_elab elab elab_rules macro macro_rules simproc dsimproc simproc_decl dsimproc_decl initialize",
  "builtin_initialize unsafe extern include_str eval% native_decide bv_decide bv_decide? bv_check polyrith",
  "plausible slim_check dbg_trace"]

def hazardNames := words ["native debug implemented_by init unsafeCast unsafeIO unsafeEIO unsafeBaseIO"]

def components (name : Name) : List String := name.eraseMacroScopes.components.map (·.toString false)

def mentions (kind : Name) (part : String) : Bool := (kind.toString.splitOn part).length > 1

/-- A tactic's settings are compiled and run, so they may be literals and bare names only. -/
def computes (settings : Syntax) : Bool := Option.isSome <| settings.find? fun
  | .node _ kind args =>
    !(args.isEmpty || [nullKind, groupKind, numLitKind, hygieneInfoKind, ``Parser.Term.dotIdent].contains kind
      || ["onfig", "structInst", "optEllipsis"].any (mentions kind))
  | _ => false

/-- What could reach past the kernel, or change the worker for later requests. -/
def hazard : Guard := fun _ stx => stx.find? fun
  | .atom _ word => hazardWords.contains word
  | .ident _ _ name _ =>
    match components name with
    | "Lean" :: "Grind" :: _ => false
    | parts => parts.contains "Lean" || (parts.any hazardNames.contains && parts != ["init"])
  | node => mentions node.getKind "onfig" && computes node

def statementWords := words ["theorem fun let if then else in forall exists Prop Type"]

def proofWords := statementWords ++ words [
  "private open scoped hiding set_option by have haveI letI show from suffices calc match with at using generalizing",
  "only termination_by decreasing_by structural nomatch nofun intro intros rintro exact refine refine' apply",
  "apply_assumption apply_rules solve_by_elim assumption assumption_mod_cast exact_mod_cast apply_mod_cast",
  "rw_mod_cast norm_cast push_cast rfl rfl' ac_rfl ac_nf eq_refl trivial contradiction exfalso absurd decide omega",
  "lia grind grobner grind_linarith grind_order simp simp! simp_all simp_all! simp_arith simp_all_arith simpa simpa!",
  "dsimp dsimp! discharger disch config rw rwa rewrite erw unfold delta subst subst_vars subst_eqs change generalize",
  "revert clear clear_value rename rename_i specialize replace obtain rcases cases induction fun_induction fun_cases",
  "constructor left right and_intros by_cases false_or_by_contra classical split injection injections congr funext",
  "ext ext1 symm symm_saturate infer_instance first solve try repeat repeat' repeat1' iterate all_goals any_goals",
  "focus case case' next skip done rotate_left rotate_right fail_if_success with_reducible with_unfolding_all",
  "conv lhs rhs arg enter pattern occs mod_cast by_contra simp_wf decreasing_tactic extract_lets bif matches"]

def optionRoots := words ["maxHeartbeats maxRecDepth synthInstance exponentiation linter pp"]
def systemNames := words ["IO EIO BaseIO System sorryAx lcProof lcUnreachable"]

/-- Whether Lean itself defines the syntax, and not the workspace or Hermes. -/
def isLeansOwn (env : Environment) (kind : Name) : Option Bool := do
  let index ← env.getModuleIdxFor? kind
  return [`Init, `Std, `Lean].contains (env.header.moduleNames[index.toNat]!).getRoot

/-- Of Lean's own keywords, only those that are listed. Symbols, and what the workspace adds, are allowed. -/
partial def unknown (known : List String) (env : Environment) (stx : Syntax) (isOwn := true) : Option Syntax :=
  match stx with
  | .atom _ word =>
    let isKeyword := word.any Char.isAlpha || word.any (· == '`') || word == "@["
    if isOwn && isKeyword && !known.contains word then stx else none
  | .ident _ _ name _ => if (components name).any systemNames.contains then stx else none
  | .node _ kind args =>
    if [numLitKind, scientificLitKind, ``Parser.Command.docComment].contains kind then none
    else if [strLitKind, nameLitKind, interpolatedStrKind].contains kind then stx
    else if stx[0].getAtomVal == "set_option" && !optionRoots.contains stx[1].getId.getRoot.toString then stx[1]
    else args.findSome? (unknown known env · ((isLeansOwn env kind).getD isOwn))
  | .missing => stx

partial def isLemmaOrOpen (command : Syntax) : Bool :=
  if command.isOfKind ``Parser.Command.in then isLemmaOrOpen command[0] && isLemmaOrOpen command[2]
  else [``Parser.Command.declaration, ``Parser.Command.open, ``Parser.Command.set_option].contains command.getKind

def proofGuard : Guard := fun env command =>
  if command.isOfKind ``Parser.Command.eoi then none
  else hazard env command <|> unknown proofWords env command <|> if isLemmaOrOpen command then none else command

/-- Explicit and named arguments could put another instance behind an ordinary sign. -/
def statementGuard : Guard := fun env signature =>
  hazard env signature <|> unknown statementWords env signature
    <|> signature.find? fun part => [``Parser.Term.explicit, ``Parser.Term.namedArgument].contains part.getKind

end Repl
