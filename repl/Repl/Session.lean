import Lean.Elab.Frontend
import Lean.Elab.Print
import Repl.Guard
/-! # Elaborating the commands of one request -/
namespace Repl
open Lean Elab

abbrev Fields := List (String × Json)

structure Session where
  state : Command.State
  messages : Array Json := #[]
  hasErrors := false

abbrev SessionM := StateRefT Session IO

def options : Options := Options.empty.setBool `autoImplicit false |>.setBool `Elab.async false

def describe (message : Message) : IO Json := do
  let stop := message.endPos.getD message.pos
  let severity := match message.severity with | .error => "error" | .warning => "warning" | _ => "information"
  let text ← message.data.toString
  -- Older versions do not tag the warning. It only gives the place: the axioms decide whether there is a `sorry`.
  let isSorry := message.data.hasTag (· == `hasSorry) || text.startsWith "declaration uses 'sorry'"
  return Json.mkObj [("severity", toJson severity), ("line", toJson message.pos.line),
    ("column", toJson message.pos.column), ("text", toJson text),
    ("is_sorry", toJson isSorry), ("end_line", toJson stop.line),
    ("end_column", toJson stop.column)]

def report (log : MessageLog) : SessionM Unit := do
  let described ← log.toList.toArray.mapM (describe ·)
  modify fun s => { s with messages := s.messages ++ described, hasErrors := s.hasErrors || log.hasErrors }

/-- Runs `action` on text from `input`. What it throws becomes a message. -/
def attempt (input : Parser.InputContext) (action : Command.CommandElabM α) : SessionM (Option α) := do
  let logged := try some <$> action catch error => do logException error; pure none
  let (result, after) ← Frontend.runCommandElabM logged { inputCtx := input }
    |>.run { commandState := (← get).state, parserState := {}, cmdPos := 0 }
  report after.commandState.messages
  modify fun s => { s with state := { after.commandState with messages := {} } }
  return result

def currentEnv : SessionM Environment := return (← get).state.env

/-- Lean forgets an `example` at once, and with it the axioms that it used. -/
def nameExamples (command : Syntax) : Command.CommandElabM Syntax := command.replaceM fun
  | `(command| $modifiers:declModifiers example%$word $signature:optDeclSig $value:declVal) => do
    let name := mkIdentFrom word (← Command.liftCoreM (mkFreshUserName `example))
    return some (← `(command| set_option linter.all false in
      $modifiers:declModifiers def $name:ident $signature:optDeclSig $value:declVal))
  | _ => pure none

/-- Parses and elaborates one command after another, for as long as `admit` agrees. -/
partial def elaborate (input : Parser.InputContext) (position : Parser.ModuleParserState)
    (admit : Syntax → SessionM Bool) : SessionM Unit := do
  let state := (← get).state
  let scope := state.scopes.head!
  let (command, position, log) := Parser.parseCommand input
    { env := state.env, options := scope.opts, currNamespace := scope.currNamespace, openDecls := scope.openDecls }
    position {}
  report log
  if (← admit command) && !Parser.isTerminalCommand command then
    discard <| attempt input do Command.elabCommandTopLevel (← nameExamples command)
    elaborate input position admit

def firstWord (stx : Syntax) : String :=
  match stx.find? fun part => part.isAtom || part.isIdent with
  | some (.ident _ _ name _) => name.toString
  | found => (found.getD stx).getAtomVal

def refuse (stx : Syntax) : Command.CommandElabM α :=
  throwErrorAt stx "`{firstWord stx}` is not allowed here"

/-- Lean has had this function under two names. -/
def axiomsBehind (name : Name) : CoreM (Array Name) := by
  first
  | exact Lean.collectAxioms name
  | exact do return ((Command.CollectAxioms.collect name).run (← getEnv) |>.run {}).2.axioms

/-- The names that the request has declared. -/
def declaredNames : SessionM (List Name) :=
  return (← currentEnv).constants.foldStage2 (fun names name _ => name :: names) []

/-- The axioms that the request's declarations rest on. -/
def axiomsUsed : SessionM (List Name) := do
  let env ← currentEnv
  let declared ← declaredNames
  let (found, _) ← (declared.mapM axiomsBehind).toIO { fileName := "", fileMap := default } { env }
  return (found.foldl (· ++ ·.toList) []).eraseDups

/-- The reply to a request that starts with the trusted commands in `header`. -/
def inSession (env : Environment) (header : String) (work : SessionM Fields) : IO Fields := do
  let whole : SessionM Fields := do
    unless header.isEmpty do elaborate (Parser.mkInputContext header "<header>") {} fun _ => pure true
    -- A workspace may lack a namespace that the header opens, which is no fault of the request.
    modify fun s => { state := s.state }
    let fields ← work
    return ("messages", toJson (← get).messages) :: ("axioms", toJson (← axiomsUsed)) :: fields
  whole.run' { state := Command.mkState env {} options }

end Repl
