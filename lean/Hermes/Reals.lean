import Hermes.Field
/-!
# The laws of the real numbers

Core Lean cannot define roots, π, logarithms or sines. A theorem that mentions them assumes `[Reals R]`,
which is this fixed list of laws and nothing else. Each law is true of the real numbers.
-/
namespace Hermes

class Reals (R : Type) extends OrderedField R where
  root : Nat → R → R
  (π e : R)
  (floor log sin cos : R → R)
  root_spec {n : Nat} {x : R} : 0 < n → 0 ≤ x → 0 ≤ root n x ∧ root n x ^ n = x
  root_neg {n : Nat} (x : R) : n % 2 = 1 → root n (-x) = -root n x
  floor_eq {x : R} (n : Rat) : n.den = 1 → ofRat n ≤ x → x < ofRat n + 1 → floor x = ofRat n
  pi_bounds : ofRat 3.14159265358979323846 ≤ π ∧ π ≤ ofRat 3.14159265358979323847
  e_bounds : ofRat 2.71828182845904523536 ≤ e ∧ e ≤ ofRat 2.71828182845904523537
  log_e : log e = 1
  log_mul {x y : R} : 0 < x → 0 < y → log (x * y) = log x + log y
  log_le {x : R} : 0 < x → log x ≤ x - 1
  sin_add (x y : R) : sin (x + y) = sin x * cos y + cos x * sin y
  cos_add (x y : R) : cos (x + y) = cos x * cos y - sin x * sin y
  sin_sq_add_cos_sq (x : R) : sin x ^ 2 + cos x ^ 2 = 1
  sin_half_pi : sin (π / 2) = 1
  sin_near (x : R) : x - x ^ 2 ≤ sin x ∧ sin x ≤ x + x ^ 2

export Reals (root π e log sin cos)
open Reals

prefix:max "√" => root 2

variable {R : Type} [Reals R] {x y : R} {n : Nat}

theorem root_eq (index : 0 < n) (nonneg : 0 ≤ y) (h : y ^ n = x) : root n x = y := by
  have ⟨_, _⟩ := root_spec index (h ▸ pow_nonneg nonneg n)
  have := le_of_pow_le (x := root n x) index nonneg
  have := le_of_pow_le (x := y) (y := root n x) index
  grind

theorem root_eq_of_odd (odd : n % 2 = 1) (nonpos : 0 ≤ -y) (h : (-y) ^ n = -x) : root n x = y := by
  have := root_eq (by omega) nonpos h
  rw [root_neg x odd] at this; grind

theorem eq_of_sq_eq (sign : 0 < x * y) (h : x ^ 2 = y ^ 2) : x = y := by
  have := (sign_mul x y).1.mp sign
  have := Lean.Grind.Field.of_mul_eq_zero (show (x - y) * (x + y) = 0 by grind)
  grind

def raise (x : R) (inverted : Bool) (n d : Nat) : R :=
  let y := match d with | 1 => x | d => root d x
  bif inverted then 1 / y ^ n else y ^ n

/-- `x` to a rational power. -/
def power (x : R) (q : Rat) : R := raise x (q < 0) q.num.natAbs q.den

theorem power_eq {q : Rat} (inverted : Bool) (n d : Nat) (h : decide (q < 0) = inverted ∧ q.num.natAbs = n ∧ q.den = d) :
    power x q = raise x inverted n d := by
  rw [power, h.1, h.2.1, h.2.2]

theorem sqrt_spec (x : R) : 0 ≤ x → 0 ≤ √x ∧ √x ^ 2 = x := root_spec (by decide)

theorem sqrt_sq (x : R) : √(x ^ 2) = abs x := by
  apply root_eq (by decide) <;> grind [abs]

theorem log_one : log (1 : R) = 0 := by
  have := log_mul (x := (1 : R)) (y := 1); grind

theorem pow_pos (h : 0 < x) (n : Nat) : 0 < x ^ n := by
  have := pow_nonneg (show 0 ≤ x by grind) n
  have := @Lean.Grind.Field.of_pow_eq_zero R _ x n
  grind

theorem log_pow (h : 0 < x) (n : Nat) : log (x ^ n) = OfNat.ofNat n * log x := by
  induction n with
  | zero => rw [Lean.Grind.Semiring.pow_zero, log_one]; exact (Lean.Grind.Semiring.zero_mul _).symm
  | succ n ih =>
    rw [Lean.Grind.Semiring.pow_succ, log_mul (pow_pos h n) h, ih, Lean.Grind.Semiring.ofNat_succ,
      Lean.Grind.Semiring.right_distrib, Lean.Grind.Semiring.one_mul]

theorem log_inv (h : 0 < x) : log x⁻¹ = -log x := by
  have := log_mul h ((sign_inv x).1.mpr h)
  rw [Lean.Grind.Field.mul_inv_cancel (by grind), log_one] at this; grind

theorem log_pos (h : 1 < x) : 0 < log x := by
  have positive : 0 < x := by grind
  have := log_le ((sign_inv x).1.mpr positive)
  have := log_inv positive
  have := (sign_mul (x - 1) x⁻¹).1.mpr (.inl ⟨by grind, (sign_inv x).1.mpr positive⟩)
  rw [show (x - 1) * x⁻¹ = 1 - x⁻¹ by have : x ≠ 0 := (by grind); grind] at this
  grind

/-- Logarithms add up as their arguments multiply. Chains of these lemmas give exact values. -/
def HasLog (x l : R) : Prop := 0 < x ∧ log x = l

theorem HasLog.self (x : R) (h : 0 < x) : HasLog x (log x) := ⟨h, rfl⟩
theorem HasLog.one : HasLog (1 : R) 0 := ⟨by grind, log_one⟩
theorem HasLog.euler (h : (0 : R) < e) : HasLog (e : R) 1 := ⟨h, log_e⟩

theorem HasLog.mul {k l : R} (hx : HasLog x k) (hy : HasLog y l) : HasLog (x * y) (k + l) :=
  ⟨(sign_mul x y).1.mpr (.inl ⟨hx.1, hy.1⟩), by rw [log_mul hx.1 hy.1, hx.2, hy.2]⟩

theorem HasLog.inv {l : R} (h : HasLog x l) : HasLog x⁻¹ (-l) :=
  ⟨(sign_inv x).1.mpr h.1, by rw [log_inv h.1, h.2]⟩

theorem HasLog.pow {l : R} (h : HasLog x l) (n : Nat) : HasLog (x ^ n) (OfNat.ofNat n * l) :=
  ⟨pow_pos h.1 n, by rw [log_pow h.1, h.2]⟩

theorem HasLog.of_pow {k l : R} (n : Nat) (h : HasLog y k) (positive : 0 < x) (power : x ^ n = y)
    (value : ∀ a, OfNat.ofNat n * a = k → a = l) : log x = l :=
  value _ (by rw [← log_pow positive, power, h.2])

theorem log_root (h : 0 < x) (index : 0 < n) : OfNat.ofNat n * log (root n x) = log x := by
  have ⟨nonneg, power⟩ := root_spec (x := x) index (by grind)
  obtain ⟨k, rfl⟩ : ∃ k, n = k + 1 := ⟨n - 1, by omega⟩
  have : root (k + 1) x ≠ 0 := fun zero => by rw [zero, Lean.Grind.Semiring.pow_succ] at power; grind
  rw [← log_pow (by grind), power]

theorem cos_half_pi : cos (π / 2 : R) = 0 := by
  have := sin_sq_add_cos_sq (π / 2 : R)
  rw [sin_half_pi] at this
  exact Lean.Grind.Field.of_pow_eq_zero _ 2 (by grind)

theorem cos_eq_sin (x : R) : cos x = sin (x + π / 2) := by
  rw [sin_add, sin_half_pi, cos_half_pi]; grind

theorem sin_triple (x : R) : sin x = sin (x / 3) * (3 - 4 * (sin (x / 3) * sin (x / 3))) := by
  have := sin_sq_add_cos_sq (x / 3)
  conv => lhs; rw [show x = x / 3 + x / 3 + x / 3 by grind, sin_add, sin_add, cos_add]
  grind

end Hermes
