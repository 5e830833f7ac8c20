/-!
# Ordered fields

Core Lean has no real numbers. A claim about real variables is proved for every ordered field, so it
holds for the reals, and cannot hold merely because its variables were rational.
-/
namespace Hermes
open Lean.Grind Std

class OrderedField (R : Type) extends Field R, LE R, LT R, LawfulOrderLT R, IsLinearOrder R, OrderedRing R where
  [decidableLE : DecidableLE R]

attribute [instance_reducible, instance] OrderedField.decidableLE

instance (priority := low) : OrderedField Rat := {}

attribute [scoped instance low] Semiring.natCast Ring.intCast

variable {R : Type} [OrderedField R] {x y : R}

/-- Lean would find this type for a literal exponent by itself, but only after a search that doubles the time. -/
scoped macro_rules | `($x ^ $n:num) => `(rightact% HPow.hPow $x ($n : Nat))

theorem div_eq_mul {K : Type} [Field K] {a b : K} (inverse : K) (h : b * inverse = 1) : a / b = a * inverse := by
  rw [Field.div_eq_mul_inv, Field.eq_inv_of_mul_eq_one (a := inverse) (b := b) (by grind)]

theorem inv_pow {K : Type} [Field K] (x : K) (n : Nat) : (x ^ n)⁻¹ = x⁻¹ ^ n := by
  induction n with
  | zero => rw [Semiring.pow_zero, Semiring.pow_zero, Field.inv_one]
  | succ n ih => rw [Semiring.pow_succ, Semiring.pow_succ, Field.inv_mul, ih]

theorem pow_of_i {K : Type} [Field K] {i : K} (h : i ^ 2 = -1) (q r : Nat) : i ^ (4 * q + r) = i ^ r := by
  induction q with
  | zero => rw [Nat.mul_zero, Nat.zero_add]
  | succ q ih => rw [show 4 * (q + 1) + r = 4 * q + r + 4 by omega, Semiring.pow_add, ih]; grind

/-- Writes each division with inverses of single factors, for `grobner` to cancel. -/
macro "clear_denominators" : tactic => `(tactic| simp only [Field.div_eq_mul_inv, Field.inv_mul, Field.inv_inv, Field.inv_neg, inv_pow] at *)

instance (priority := low) decimals : OfScientific R :=
  ⟨fun digits negative places => if negative then (digits : R) / 10 ^ places else (digits : R) * 10 ^ places⟩

instance (priority := low) : LawfulOfScientific R := ⟨rfl⟩

def abs (x : R) : R := if 0 ≤ x then x else -x
def max (x y : R) : R := if x ≤ y then y else x
def min (x y : R) : R := if x ≤ y then x else y

theorem sq_nonneg (x : R) : 0 ≤ x ^ 2 := OrderedRing.sq_nonneg

theorem pow_nonneg (h : 0 ≤ x) (n : Nat) : 0 ≤ x ^ n := by
  induction n with
  | zero => grind
  | succ n ih => rw [Semiring.pow_succ]; exact OrderedRing.mul_nonneg ih h

theorem pow_lt_pow (nonneg : 0 ≤ x) (h : x < y) (n : Nat) : x ^ (n + 1) < y ^ (n + 1) := by
  induction n with
  | zero => grind
  | succ n ih =>
    have := OrderedRing.mul_le_mul_of_nonneg_left (le_of_lt h) (pow_nonneg nonneg (n + 1))
    have := OrderedRing.mul_lt_mul_of_pos_right ih (show 0 < y by grind)
    rw [Semiring.pow_succ x, Semiring.pow_succ y]; grind

theorem le_of_pow_le {n : Nat} (index : 0 < n) (nonneg : 0 ≤ y) (h : x ^ n ≤ y ^ n) : x ≤ y := by
  obtain ⟨n, rfl⟩ : ∃ k, n = k + 1 := ⟨n - 1, by omega⟩
  have := fun lt => pow_lt_pow (y := x) nonneg lt n
  grind

/-- The sign of a product, in the form that linear arithmetic can use. -/
theorem sign_mul (x y : R) :
    (0 < x * y ↔ 0 < x ∧ 0 < y ∨ x < 0 ∧ y < 0) ∧ (0 ≤ x * y ↔ 0 ≤ x ∧ 0 ≤ y ∨ x ≤ 0 ∧ y ≤ 0) :=
  ⟨OrderedRing.mul_pos_iff, OrderedRing.mul_nonneg_iff⟩

theorem sign_of_product (x y p : R) (h : p = x * y) :
    (0 < p ↔ 0 < x ∧ 0 < y ∨ x < 0 ∧ y < 0) ∧ (0 ≤ p ↔ 0 ≤ x ∧ 0 ≤ y ∨ x ≤ 0 ∧ y ≤ 0) := h ▸ sign_mul x y

theorem sign_inv (x : R) : (0 < x⁻¹ ↔ 0 < x) ∧ (0 ≤ x⁻¹ ↔ 0 ≤ x) :=
  ⟨Field.IsOrdered.inv_pos_iff, Field.IsOrdered.inv_nonneg_iff⟩

/-- A rational number as an element of the field. -/
def ofRat (q : Rat) : R := (q.num : R) / (q.den : R)

theorem den_pos (q : Rat) : (0 : R) < (q.den : R) := OrderedRing.pos_natCast_of_pos _ q.den_pos

theorem ofRat_mul_eq {q : Rat} {n d : Int} (h : q * d = n) : (ofRat q : R) * (d : R) = (n : R) := by
  have whole : q.num * d = n * q.den := by
    have den : (q.den : Rat) ≠ 0 := mt Rat.natCast_eq_zero_iff.mp q.den_nz
    have : q = q.num / q.den := by rw [← Rat.mkRat_eq_div, Rat.mkRat_self]
    apply Rat.intCast_inj.mp
    simp only [Rat.intCast_mul, Rat.intCast_natCast]
    generalize (q.num : Rat) = a, (q.den : Rat) = b at *
    grind
  have := congrArg (fun k : Int => (k : R)) whole
  simp only [Ring.intCast_mul, Ring.intCast_natCast] at this
  have := den_pos (R := R) q
  unfold ofRat; grind

theorem mul_den (q : Rat) : q * (q.den : Int) = q.num := by
  have den : (q.den : Rat) ≠ 0 := mt Rat.natCast_eq_zero_iff.mp q.den_nz
  conv => lhs; lhs; rw [← Rat.mkRat_self q, Rat.mkRat_eq_div]
  exact Rat.div_mul_cancel den

theorem ofRat_add (p q : Rat) : (ofRat (p + q) : R) = ofRat p + ofRat q := by
  have := ofRat_mul_eq (R := R) (q := p + q) (n := p.num * q.den + q.num * p.den) (d := p.den * q.den) (by
    simp only [Rat.intCast_add, Rat.intCast_mul, ← mul_den]; grind)
  simp only [Ring.intCast_add, Ring.intCast_mul, Ring.intCast_natCast] at this
  have := den_pos (R := R) p; have := den_pos (R := R) q
  rw [ofRat.eq_1 p, ofRat.eq_1 q]; grind

theorem ofRat_mul (p q : Rat) : (ofRat (p * q) : R) = ofRat p * ofRat q := by
  have := ofRat_mul_eq (R := R) (q := p * q) (n := p.num * q.num) (d := p.den * q.den) (by
    simp only [Rat.intCast_mul, ← mul_den]; grind)
  simp only [Ring.intCast_mul, Ring.intCast_natCast] at this
  have := den_pos (R := R) p; have := den_pos (R := R) q
  rw [ofRat.eq_1 p, ofRat.eq_1 q]; grind

theorem ofRat_nat (n : Nat) : (ofRat (OfNat.ofNat n) : R) = OfNat.ofNat n := by
  show ((n : Int) : R) / ((1 : Nat) : R) = _
  rw [Ring.intCast_natCast, Semiring.natCast_one, Semiring.ofNat_eq_natCast n]; grind

theorem ofRat_neg (q : Rat) : (ofRat (-q) : R) = -ofRat q := by
  simp only [ofRat, Rat.neg_num, Rat.neg_den, Ring.intCast_neg]; grind

theorem ofRat_inv (q : Rat) : (ofRat q⁻¹ : R) = (ofRat q)⁻¹ := by
  by_cases zero : q = 0
  · rw [zero, Rat.inv_zero, ofRat_nat, Field.inv_zero]
  · exact Field.eq_inv_of_mul_eq_one (by rw [← ofRat_mul, Rat.inv_mul_cancel _ zero, ofRat_nat])

theorem ofRat_div (p q : Rat) : (ofRat (p / q) : R) = ofRat p / ofRat q := by
  rw [Rat.div_def, ofRat_mul, ofRat_inv, Field.div_eq_mul_inv]

theorem ofRat_pow (q : Rat) (n : Nat) : (ofRat (q ^ n) : R) = ofRat q ^ n := by
  induction n with
  | zero => rw [Rat.pow_zero, ofRat_nat, Semiring.pow_zero]
  | succ n ih => rw [Rat.pow_succ, ofRat_mul, ih, Semiring.pow_succ]

theorem ofRat_decimal (digits places : Nat) :
    (ofRat (OfScientific.ofScientific digits true places) : R) = OfScientific.ofScientific digits true places := by
  rw [LawfulOfScientific.ofScientific_def, LawfulOfScientific.ofScientific_def (α := R), if_pos rfl, if_pos rfl,
    ofRat_div, ofRat_pow, ofRat_nat, ← Semiring.ofNat_eq_natCast (α := R), ← ofRat_nat digits]
  rfl

theorem ofRat_lt {p q : Rat} (h : p < q) : (ofRat p : R) < ofRat q := by
  have : 0 < (q + -p).num := by
    have := @Rat.num_nonneg (q + -p); have := @Rat.num_eq_zero (q + -p); grind
  have : (0 : R) < ofRat (q + -p) := by
    rw [ofRat, Field.div_eq_mul_inv]
    exact OrderedRing.mul_pos (OrderedRing.pos_intCast_of_pos _ this) ((sign_inv _).1.mpr (den_pos _))
  rw [ofRat_add, ofRat_neg] at this; grind

theorem ofRat_le {p q : Rat} (h : p ≤ q) : (ofRat p : R) ≤ ofRat q := by
  have := @ofRat_lt R _ p q; grind

end Hermes
