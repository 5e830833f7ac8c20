import Lean.Environment
/-!
# The fast path for arithmetic and algebra

A formula arrives in prefix notation, such as `= * 17 23 391`. It goes to the kernel as the theorem
`Formula.Holds formula`, with no parser, elaborator or tactic in between. A claim of algebra is written with the names
of its constructors, and goes as `Claim.Valid claim`.
-/
namespace Repl
open Lean

def term (name : Name) : Expr := .const (`Hermes.Arithmetic.Term ++ name) []
def formula (name : Name) : Expr := .const (`Hermes.Arithmetic.Formula ++ name) []

def operators : Std.HashMap String Expr := .ofList [
  ("+", term `add), ("-", term `sub), ("*", term `mul), ("/", term `div), ("^", term `pow), (".", term `decimal),
  ("=", formula `eq), ("!=", formula `ne), ("<", formula `lt), ("<=", formula `le),
  ("and", formula `and), ("or", formula `or)]

def literal := term `nat
def negation := term `neg

/-- Takes the words from last to first. Digits behind `#` are a bare `Nat`, for exponents and decimals. -/
def push (word : String) (stack : List Expr) : List Expr :=
  match operators[word]?, stack with
  | some operator, a :: b :: rest => mkApp2 operator a b :: rest
  | _, _ =>
    if word == "neg" then stack.modifyHead (mkApp negation)
    else if word.front == '#' then mkRawNatLit (word.drop 1).toNat! :: stack
    else mkApp literal (mkRawNatLit word.toNat!) :: stack

def pushConstructor (env : Environment) (word : String) (stack : List Expr) : List Expr :=
  if let some n := word.toNat? then mkRawNatLit n :: stack else
  match env.find? (`Hermes.Algebra ++ word.toName) with
  | some (.ctorInfo info) => (stack.take info.numFields).foldl .app (.const info.name []) :: stack.drop info.numFields
  | _ => []

def accepts (env : Environment) (statement sound : Name) : List Expr → Bool
  | [claim] =>
    let (type, value) := (mkApp (.const statement []) claim, mkApp2 (.const sound []) claim reflBoolTrue)
    (env.addDeclCore 0 0 (.thmDecl { name := `claim, levelParams := [], type, value }) none).isOk
  | _ => false

def checkArithmetic (env : Environment) (text : String) : Bool :=
  let words := text.splitOn " "
  if text.startsWith "Claim." then
    accepts env `Hermes.Algebra.Claim.Valid `Hermes.Algebra.sound (words.foldr (pushConstructor env) [])
  else accepts env `Hermes.Arithmetic.Formula.Holds `Hermes.Arithmetic.sound (words.foldr push [])

end Repl
