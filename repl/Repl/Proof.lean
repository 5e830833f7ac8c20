import Repl.Source
import Repl.Statement
/-! # Checking a proof that a model wrote -/
namespace Repl
open Lean Elab

/--
`proof` is lemmas and then a theorem named `hermes_step`. The statement is elaborated before any of that, and the
kernel is asked whether the theorem proves it, so nothing in `proof` can change what is proved.
-/
def checkProof (env : Environment) (header signature proof : String) : IO Fields := inSession env header do
  let some type ← withStatement signature pure | return []
  let input := Parser.mkInputContext proof "<proof>"
  elaborate input {} fun command => do
    if (← get).hasErrors then return false
    let some part := proofGuard (← currentEnv) command | return true
    return (← attempt input (α := Unit) (refuse part)).isSome
  unless (← get).hasErrors do
    discard <| attempt input <| Command.liftCoreM do
      addDecl (.thmDecl { name := `hermes_step.checked, levelParams := [], type, value := .const `hermes_step [] })
  return []

end Repl
