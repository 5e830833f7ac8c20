import Repl.Serve
/-!
# The worker for a user's Lake project

It is built with that project's toolchain, so all that it imports keeps to what Lean has had since 4.9.
-/
unsafe def main : List String → IO Unit := Repl.serve fun _ _ => none
