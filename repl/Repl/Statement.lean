import Repl.Session
/-! # Elaborating a statement that a model wrote -/
namespace Repl
open Lean Elab Meta

def elabSignature (signature : Syntax) : TermElabM Expr := Term.withoutErrToSorry do
  let type ← instantiateMVars <| ← Term.elabBinders signature[0].getArgs fun binders => do
    let conclusion ← Term.elabType signature[1][1]
    Term.synthesizeSyntheticMVarsNoPostponing
    mkForallFVars binders conclusion
  if type.hasMVar || type.hasSorry then throwError "give every variable and number a type"
  unless ← isProp type do throwError "the statement is not a proposition"
  return type

/-- Hands `work` the proposition that `signature` states. A signature is what follows a theorem's name. -/
def withStatement (signature : String) (work : Expr → TermElabM α) : SessionM (Option α) := do
  let source := s!"theorem step {signature}\n:= trivial"
  let input := Parser.mkInputContext source "<statement>"
  attempt input do
    let env ← getEnv
    let declaration := (← ofExcept (Parser.runParserCategory env `command source "<statement>"))[1]
    let valueLine := (input.fileMap.toPosition (declaration[3].getPos?.getD 0)).line
    unless declaration.isOfKind ``Parser.Command.theorem && valueLine == (source.splitOn "\n").length do
      throwError "give one statement, with no proof"
    if let some part := statementGuard env declaration[2] then refuse part
    Command.liftTermElabM do work (← elabSignature declaration[2])

end Repl
