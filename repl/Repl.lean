import Repl.Arithmetic
import Repl.Serve
/-! # The worker for Hermes's own Lean -/
open Lean Repl in
unsafe def main : List String → IO Unit := serve fun env request => do
  let formulas ← (request.getObjValAs? (Array String) "arithmetic").toOption
  return [("accepted", toJson (formulas.map (checkArithmetic env)))]
