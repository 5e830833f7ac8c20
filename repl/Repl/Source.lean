import Repl.Session
/-! # Checking plain Lean source -/
namespace Repl
open Lean Elab

def unconfined := "this system cannot sandbox Lean (that needs Linux with seccomp), so it runs no untrusted code"

/-- Source may run code, but the reply says where, since nothing after that can be relied on. -/
def checkSource (env : Environment) (source : String) (isConfined : Bool) : IO Fields := inSession env "" do
  let input := Parser.mkInputContext source "<request>"
  let (header, position, log) ← Parser.parseHeader input
  report log
  for wanted in headerToImports header do
    if (env.getModuleIdx? wanted.module).isNone then
      discard <| attempt input (α := Unit) do
        throwErrorAt header "{wanted.module} is not loaded: give the scheduler a lean_workspace that imports it"
  let hazards ← IO.mkRef (#[] : Array String)
  elaborate input position fun command => do
    if let some part := hazard (← currentEnv) command then
      unless isConfined do throw (.userError unconfined)
      hazards.modify (·.push (firstWord part))
    return true
  return [("hazards", toJson (← hazards.get)), ("is_empty", toJson (← declaredNames).isEmpty)]

end Repl
