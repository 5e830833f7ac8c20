import Repl.Junk
import Repl.Statement
/-! # Taking a model's statement apart, and finding its flaws -/
namespace Repl
open Lean Elab Meta

/-- `e` as text that Lean reads back as `e`, with the types of its numbers if that takes them. -/
def written (e : Expr) : TermElabM String := do
  for flags in [[], [`pp.numericTypes, `pp.funBinderTypes, `pp.coercions.types]] do
    let text := (← withOptions (flags.foldl (·.setBool · true)) (ppExpr e)).pretty 100000
    let .ok stx := Parser.runParserCategory (← getEnv) `term text | continue
    let saved ← Term.saveState
    try
      let again ← Term.withoutErrToSorry (Term.withSynthesize (Term.elabTerm stx none))
      if !(← instantiateMVars again).hasMVar && (← withReducibleAndInstances (isDefEq again e)) then return text
    catch _ => pure ()
    finally saved.restore
  throwError "write this more plainly, with a name of its own for each variable: {e}"

/-- The shape of `e`, from which Python guesses examples: a name, a number, or a function with its arguments. -/
partial def shape (e : Expr) : MetaM Json := do
  match e.consumeMData with
  | .fvar id => return toJson (← id.getUserName).toString
  | .lit (.natVal n) => return toJson n
  | e =>
    let .const name _ := e.getAppFn | return .null
    let args := e.getAppArgs.zip (← getFunInfoNArgs e.getAppFn e.getAppNumArgs).paramInfo
    return .arr (#[toJson name.toString] ++ (← (args.filter (·.2.isExplicit)).mapM (shape ·.1)))

partial def operands (connectives : List Name) (e : Expr) : List Expr :=
  if connectives.any (e.isAppOfArity · 2) then operands connectives e.appFn!.appArg! ++ operands connectives e.appArg!
  else [e]

def isTrivial (e : Expr) : Bool :=
  match e.getAppFn.constName?.getD .anonymous, e.getAppArgs with
  | ``Exists, #[_, .lam _ _ body _] =>
    (body.eq?.any fun (_, a, b) => (a == .bvar 0 && !b.hasLooseBVars) || (b == .bvar 0 && !a.hasLooseBVars))
  | ``Eq, #[_, a, b] | ``Iff, #[a, b] | ``LE.le, #[_, _, a, b] | ``GE.ge, #[_, _, a, b] => a == b
  | head, _ => head == ``True || head == ``False

def turned (e : Expr) : Expr :=
  match e.eq? with
  | some (_, a, b) => mkApp2 e.appFn!.appFn! b a
  | none => e

/-- Whether `claim` is `fact` itself, or an instance of it, letter for letter. -/
def restates (claim fact : Expr) : MetaM Bool := [claim, turned claim].anyM fun claim => withNewMCtxDepth do
  let (_, _, body) ← forallMetaTelescope fact
  if body.getAppFn.isMVar then return false
  return (← withReducible (isDefEq body claim)) && (← instantiateMVars body) == claim

def part (e : Expr) : TermElabM Json := return Json.mkObj [("text", toJson (← written e)), ("shape", ← shape e)]

/-- `field` is Hermes's own binders for the real numbers, if any. `tactics` are tried on side conditions. -/
def survey (env : Environment) (header field signature : String) (tactics : List String) : IO Fields :=
  inSession env header do
    let fields ← withStatement s!"{field} {signature}" fun type => forallTelescope type fun binders conclusion => do
      let binders := binders.toList.drop (if field.isEmpty then 0 else 2)
      let unknowns ← binders.filterM (not <$> isProof ·)
      let hypotheses ← (← binders.filterM (isProof ·)).mapM (inferType ·)
      let variables ← unknowns.mapM fun x => do
        let (name, type) := (← x.fvarId!.getUserName, ← inferType x)
        if type.isSort || name.hasMacroScopes || (← isClass? type).isSome then
          throwError "each variable must be a named number, set or function, and no type, proposition or instance"
        return Json.mkObj [("name", toJson name.toString), ("type", toJson (← written type))]
      let env ← getEnv
      let tactics := tactics.filterMap fun tactic => (Parser.runParserCategory env `tactic tactic).toOption
      let mut flaws := #[]
      for e in conclusion :: hypotheses ++ (← unknowns.mapM (inferType ·)) do flaws := flaws ++ (← dangers tactics e)
      let conclusion := conclusion.consumeMData
      if (operands [``And] conclusion).all (operands [``Or] · |>.any isTrivial) then flaws := flaws.push ("trivial", "")
      let facts := hypotheses.foldr (operands [``And] ·.consumeMData ++ ·) []
      for claim in operands [``And, ``Or] conclusion do
        if ← facts.anyM (restates claim ·) then flaws := flaws.push ("assumed", toString (← ppExpr claim))
      return [("survey", Json.mkObj [("variables", toJson variables), ("hypotheses", toJson (← hypotheses.mapM part)),
        ("conclusion", ← part conclusion), ("flaws", toJson flaws)])]
    return fields.getD []

end Repl
