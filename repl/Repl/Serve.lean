import Repl.Proof
import Repl.Survey
/-!
# Serving requests

Reads one JSON request a line and writes one JSON reply a line. Every request starts from the same
environment, so none leaves anything behind for the next.
-/
namespace Repl
open Lean

/-- From here on the process can open no file, start no program and reach no network. False if it cannot be done. -/
@[extern "hermes_confine"] opaque confine : Unit → IO Bool

/-- Ends the process without waiting for its other threads. -/
@[extern "hermes_quit"] opaque quit : Unit → IO Unit

def answer (env : Environment) (isConfined : Bool) (request : Json) : IO Fields := do
  let text (key : String) := (request.getObjValAs? String key).toOption
  let some signature := text "signature" | checkSource env ((text "source").getD "") isConfined
  unless isConfined do throw (.userError unconfined)
  let header := (text "header").getD ""
  match text "proof" with
  | some proof => checkProof env header signature proof
  | none => survey env header ((text "field").getD "") signature ((request.getObjValAs? _ "tactics").toOption.getD [])

def send (out : IO.FS.Stream) (id : Json) (fields : Fields) : IO Unit := do
  out.putStr ((Json.mkObj (("id", id) :: fields)).compress ++ "\n")
  out.flush

def load (imports : List String) : IO Environment := do
  let input := Parser.mkInputContext (String.join (imports.map (s!"import {·}\n"))) "<imports>"
  let (header, _, messages) ← Parser.parseHeader input
  let (env, messages) ← Elab.processHeader header {} messages input (leakEnv := true)
  if let some message := messages.toList.find? (·.severity == .error) then
    throw (.userError (← message.data.toString))
  return env

/-- `atOnce` answers the requests that are too quick to be worth another thread. -/
unsafe def serve (atOnce : Environment → Json → Option Fields) (imports : List String) : IO Unit := do
  let (input, out) := (← IO.getStdin, ← IO.getStdout)
  searchPathRef.set (← addSearchPathFromEnv [])
  enableInitializersExecution
  let env ← try load imports catch error => do send out "ready" [("fault", toJson (toString error))]; throw error
  let isConfined ← confine ()
  send out "ready" []
  repeat
    let line ← input.getLine
    if line.isEmpty then quit ()
    let request := (Json.parse line).toOption.getD .null
    let id := request.getObjValD "id"
    if let some fields := atOnce env request then send out id fields
    else
      -- Source may run for ever, so it gets another thread. This one then sees the pipe close if the parent dies.
      discard <| IO.asTask do
        send out id (← try answer env isConfined request catch error => pure [("fault", toJson (toString error))])

end Repl
