/-! # Polynomials in one variable, and their formal derivatives -/
namespace Hermes

inductive Polynomial (R : Type) where
  | X
  | const (c : R)
  | add (p q : Polynomial R)
  | sub (p q : Polynomial R)
  | mul (p q : Polynomial R)
  | pow (p : Polynomial R) (n : Nat)

export Polynomial (X const)

namespace Polynomial
variable {R : Type}

instance : Add (Polynomial R) := ⟨add⟩
instance : Sub (Polynomial R) := ⟨sub⟩
instance : Mul (Polynomial R) := ⟨mul⟩
instance : NatPow (Polynomial R) := ⟨pow⟩

def «at» [Lean.Grind.Field R] (x : R) : Polynomial R → R
  | X => x
  | const c => c
  | add p q => p.at x + q.at x
  | sub p q => p.at x - q.at x
  | mul p q => p.at x * q.at x
  | pow p n => p.at x ^ n

def derivative [Lean.Grind.Field R] : Polynomial R → Polynomial R
  | X => const 1
  | const _ | pow _ 0 => const 0
  | add p q => add p.derivative q.derivative
  | sub p q => sub p.derivative q.derivative
  | mul p q => add (mul p.derivative q) (mul p q.derivative)
  | pow p (n + 1) => mul (mul (const (OfNat.ofNat (n + 1))) (pow p n)) p.derivative

theorem add_def (p q : Polynomial R) : p + q = add p q := rfl
theorem sub_def (p q : Polynomial R) : p - q = sub p q := rfl
theorem mul_def (p q : Polynomial R) : p * q = mul p q := rfl
theorem pow_def (p : Polynomial R) (n : Nat) : p ^ n = pow p n := rfl

macro "differentiate" : tactic =>
  `(tactic| simp only [add_def, sub_def, mul_def, pow_def, derivative, «at», Nat.reduceAdd])

end Polynomial
end Hermes
