import Lean.Elab.SyntheticMVars
/-!
# Where Lean's mathematics differs from a mathematician's

Lean's functions are total: `2 - 3 = 0` for naturals, `7 / 2 = 3` for integers, `x / 0 = 0` everywhere. A statement
may use such a function only where its hypotheses keep it within its usual domain.
-/
namespace Repl
open Lean Elab Meta

/-- Each of these has a stand-in value where a mathematician has none, and no simple condition rules that out. -/
def misleading : List (List Name × String) := [
  ([`Float, `Float32], "it rounds: write decimals as rational or real numbers"),
  ([`UInt8, `UInt16, `UInt32, `UInt64, `USize, `Int8, `Int16, `Int32, `Int64, `BitVec], "it wraps around"),
  ([`Nat.sub, `Nat.div, `Nat.pred, `Nat.sqrt, `Nat.log, `Nat.log2, `Int.sqrt, `Int.div, `Int.tdiv, `Int.ediv,
    `Int.fdiv, `Int.toNat, `Rat.div, `Rat.inv, `mkRat, `Rat.divInt, `Div.div, `Sub.sub, `Nat.mod, `Int.emod],
   "it truncates: use the ordinary signs, on integers or real numbers"),
  ([`tsum, `tprod, `finsum, `finprod, `deriv, `derivWithin, `iteratedDeriv, `iteratedDerivWithin, `fderiv, `gradient,
    `limUnder, `Filter.limUnder, `lim, `Filter.lim, `Filter.limsup, `Filter.liminf, `SupSet.sSup, `InfSet.sInf, `iSup,
    `iInf],
   "it is 0 where undefined: use HasSum, HasDerivAt, Tendsto, IsGreatest or IsLeast"),
  ([`MeasureTheory.integral], "it is 0 where undefined: integrate a continuous function over an interval a..b"),
  ([`Function.invFun, `Function.invFunOn, `Classical.epsilon, `Ring.inverse, `ENNReal.toReal, `ENNReal.toNNReal,
    `EReal.toReal, `ENat.toNat, `Cardinal.toNat, `GetElem?.getElem!, `List.head!, `List.getLast!, `Option.get!],
   "it has a default value where it is undefined")]

/-- The functions on real and complex numbers that are defined everywhere. -/
def totalFunctions : List String :=
  ["exp", "sin", "cos", "arctan", "sinh", "cosh", "tanh", "arsinh", "sign", "re", "im", "mk", "ofReal", "ofReal'", "abs",
   "normSq"]

/-- The functions, other than operators, whose domain `condition` knows. -/
def partialFunctions : List Name :=
  [`Real.sqrt, `Real.log, `Real.logb, `Real.tan, `Real.cot, `Real.arcsin, `Real.arccos, `Nat.floor, `Nat.ceil,
   `Set.ncard, `Nat.card, `intervalIntegral, `Inv.inv]

/-- Refuses a misleading constant, and any function on real or complex numbers whose domain is not known. -/
def checkConstant (name : Name) : MetaM Unit := do
  if let some (_, why) := misleading.find? (·.1.contains name) then throwError "do not use {name}, since {why}"
  let .str space function := name | return
  if [`Real, `Complex].contains space && !totalFunctions.contains function && !partialFunctions.contains name then
    if (← getConstInfo name).type.isForall then throwError "do not use {name}, since its domain cannot be checked"

/-- A count that equals a positive numeral is that of a finite set, so it needs no condition. -/
def isPositiveCount (count value : Expr) : Bool :=
  [`Set.ncard, `Nat.card].any count.isAppOf && value.isAppOfArity ``OfNat.ofNat 3 && value.appFn!.appArg! != mkRawNatLit 0

def hasNoNegatives (type : Expr) : Bool := [`Nat, `NNReal, `ENNReal, `NNRat, `PNat, `ENat].any type.isAppOf

/-- What must hold for the operation at the head of `e` to mean what it seems to, and the name of the danger. -/
def condition (e : Expr) : TermElabM (Option (String × Term)) := do
  let quoted := Term.exprToSyntax
  match e.getAppFn.constName?.getD .anonymous, e.getAppArgs with
  | ``HSub.hSub, #[type, _, _, _, a, b] =>
    if hasNoNegatives type then return some ("subtraction", ← `($(← quoted b) ≤ $(← quoted a))) else return none
  | ``HDiv.hDiv, #[type, _, _, _, a, b] =>
    let (a, b) := (← quoted a, ← quoted b)
    if type.isAppOf ``Nat || type.isAppOf ``Int then return some ("division", ← `($b ≠ 0 ∧ $a % $b = 0))
    else return some ("zero", ← `($b ≠ 0))
  | ``HMod.hMod, #[_, _, _, _, _, b] => return some ("zero", ← `($(← quoted b) ≠ 0))
  | `Inv.inv, #[type, _, b] =>
    if [`Matrix, `ZMod].any type.isAppOf then return some ("zero", ← `($(mkIdent `IsUnit) $(← quoted b)))
    else return some ("zero", ← `($(← quoted b) ≠ 0))
  | ``HPow.hPow, #[_, power, _, _, a, n] =>
    if power.isAppOf ``Nat then return none
    else if power.isAppOf ``Int then return some ("zero", ← `($(← quoted a) ≠ 0 ∨ 0 ≤ $(← quoted n)))
    else if power.isAppOf `Real then return some ("domain", ← `(0 ≤ $(← quoted a))) else return none
  | `Real.sqrt, #[a] => return some ("domain", ← `(0 ≤ $(← quoted a)))
  | `Real.log, #[a] => return some ("domain", ← `(0 < $(← quoted a)))
  | `Real.logb, #[base, a] =>
    let base ← quoted base
    return some ("domain", ← `(0 < $(← quoted a) ∧ 0 < $base ∧ $base ≠ 1))
  | `Real.tan, #[a] => return some ("domain", ← `($(mkIdent `Real.cos) $(← quoted a) ≠ 0))
  | `Real.cot, #[a] => return some ("domain", ← `($(mkIdent `Real.sin) $(← quoted a) ≠ 0))
  | `Real.arcsin, #[a] | `Real.arccos, #[a] =>
    let a ← quoted a
    return some ("domain", ← `(-1 ≤ $a ∧ $a ≤ 1))
  | `Nat.floor, _ | `Nat.ceil, _ => return some ("domain", ← `(0 ≤ $(← quoted e.appArg!)))
  | `Set.ncard, _ => return some ("domain", ← `($(mkIdent `Set.Finite) $(← quoted e.appArg!)))
  | `Nat.card, _ => return some ("domain", ← `($(mkIdent `Finite) $(← quoted e.appArg!)))
  | `intervalIntegral, args =>
    let #[f, a, b, measure] ← (args.extract (args.size - 4) args.size).mapM quoted | throwError "unknown integral"
    return some ("domain", ← `($(mkIdent `IntervalIntegrable) $f $measure $a $b))
  | _, _ => return none

def isProved (claim : Expr) (tactics : List Syntax) : TermElabM Bool := tactics.anyM fun tactic => do
  let saved ← Term.saveState
  try
    let proof ← Term.withoutErrToSorry <| Term.withSynthesize <| Term.elabTermEnsuringType (← `(by $(⟨tactic⟩):tactic)) claim
    return !(← instantiateMVars proof).hasSorry
  catch _ => return false
  finally saved.restore

/-- The dangers in `e` that the tactics cannot rule out, each with the condition that it needs. -/
partial def dangers (tactics : List Syntax) (e : Expr) : TermElabM (Array (String × String)) := do
  let given (fact : Expr) (e : Expr) := withLocalDeclD `given fact fun _ => dangers tactics e
  -- A partial function that is passed as a value is applied to every argument.
  if partialFunctions.any e.isAppOf then
    if (← inferType e).isForall then return ← dangers tactics (← etaExpand e)
  if let some (_, count, value) := e.eq? then
    if isPositiveCount count value then return ← dangers tactics count.appArg!
  match e with
  | .forallE name type body _ | .lam name type body _ =>
    if (← isClass? type).isSome && !(← isProp type) then throwError "a statement may not bring its own instances"
    return (← dangers tactics type) ++ (← withLocalDeclD name type fun x => dangers tactics (body.instantiate1 x))
  | .letE _ type value body _ =>
    if (← isClass? type).isSome then throwError "a statement may not bring its own instances"
    dangers tactics (body.instantiate1 value)
  | .mdata _ inner | .proj _ _ inner => dangers tactics inner
  | .const name _ => checkConstant name; return #[]
  | .app .. =>
    let (head, args) := (e.getAppFn.constName?.getD .anonymous, e.getAppArgs)
    match head, args with
    | ``And, #[a, b] => return (← dangers tactics a) ++ (← given a b)
    | ``Or, #[a, b] => return (← dangers tactics a) ++ (← given (mkNot a) b)
    | ``ite, #[_, test, _, a, b] => return (← dangers tactics test) ++ (← given test a) ++ (← given (mkNot test) b)
    | _, _ =>
      if [``HAdd.hAdd, ``HSub.hSub, ``HMul.hMul, ``HDiv.hDiv, ``HPow.hPow].contains head && args[0]!.isAppOf ``Fin then
        throwError "arithmetic in Fin wraps around: use integers"
      checkConstant head
      let mut found ← if e.getAppFn.isConst then pure #[] else dangers tactics e.getAppFn
      for arg in args, parameter in (← getFunInfoNArgs e.getAppFn args.size).paramInfo do
        if parameter.isInstImplicit then continue
        match arg with
        | .lam name type body _ =>
          if [`Finset.sum, `Finset.prod, `Hermes.Common.sum, `Hermes.Common.prod].contains head then
            found := found ++ (← withLocalDeclD name type fun k => do
              let range ← Term.exprToSyntax args[args.size - 2]!
              given (← stated (← `($(← Term.exprToSyntax k) ∈ $range))) (body.instantiate1 k))
          else found := found ++ (← dangers tactics arg)
        | _ => found := found ++ (← dangers tactics arg)
      if let some (danger, needed) ← condition e then
        let needed ← stated needed
        unless ← isProved needed tactics do found := found.push (danger, toString (← ppExpr needed))
      return found
  | _ => return #[]
where
  stated (claim : Term) : TermElabM Expr := do instantiateMVars (← Term.withSynthesize (Term.elabType claim))

end Repl
