/-!
# Exact arithmetic, checked on natural numbers

The kernel computes with `Nat` literals natively, and with `Rat` only by unfolding it. So a claim
about rationals is handed over as a `Formula`, `check` runs on naturals, and `sound` turns the result
into the claim itself.
-/
namespace Hermes.Arithmetic

inductive Term where
  | nat (n : Nat)
  | decimal (digits places : Nat)
  | neg (a : Term)
  | add (a b : Term)
  | sub (a b : Term)
  | mul (a b : Term)
  | div (a b : Term)
  | pow (a : Term) (n : Nat)

inductive Formula where
  | eq (a b : Term)
  | ne (a b : Term)
  | lt (a b : Term)
  | le (a b : Term)
  | and (p q : Formula)
  | or (p q : Formula)

def Term.value : Term → Rat
  | nat n => OfNat.ofNat n
  | decimal digits places => OfScientific.ofScientific digits true places
  | neg a => -a.value
  | add a b => a.value + b.value
  | sub a b => a.value - b.value
  | mul a b => a.value * b.value
  | div a b => a.value / b.value
  | pow a n => a.value ^ n

def Formula.Holds : Formula → Prop
  | eq a b => a.value = b.value
  | ne a b => a.value ≠ b.value
  | lt a b => a.value < b.value
  | le a b => a.value ≤ b.value
  | and p q => p.Holds ∧ q.Holds
  | or p q => p.Holds ∨ q.Holds

/-- The rational `(plus - minus) / den`. A division by zero leaves `den = 0`, which passes no check. -/
structure Ratio where
  (plus minus den : Nat)

namespace Ratio

-- Recursors and bare projections, because the kernel pays for every definition that it unfolds.
def neg (a : Ratio) : Ratio := ⟨a.2, a.1, a.3⟩

def add (a b : Ratio) : Ratio :=
  ⟨(a.1.mul b.3).add (b.1.mul a.3), (a.2.mul b.3).add (b.2.mul a.3), a.3.mul b.3⟩

def mul (a b : Ratio) : Ratio :=
  ⟨(a.1.mul b.1).add (a.2.mul b.2), (a.1.mul b.2).add (a.2.mul b.1), a.3.mul b.3⟩

noncomputable def inv (a : Ratio) : Ratio :=
  (a.3.beq 0).rec ((a.2.ble a.1).rec ⟨0, a.3, a.2.sub a.1⟩ ⟨a.3, 0, a.1.sub a.2⟩) ⟨0, 0, 0⟩

noncomputable def pow (a : Ratio) (n : Nat) : Ratio :=
  (a.2.ble a.1).rec
    (((n.mod 2).beq 0).rec ⟨0, (a.2.sub a.1).pow n, a.3.pow n⟩ ⟨(a.2.sub a.1).pow n, 0, a.3.pow n⟩)
    ⟨(a.1.sub a.2).pow n, 0, a.3.pow n⟩

/-- Applies `test` to two naturals that compare as `a` and `b` do. -/
noncomputable def compare (test : Nat → Nat → Bool) (a b : Ratio) : Bool :=
  ((a.3.mul b.3).beq 0).rec (test ((a.1.mul b.3).add (b.2.mul a.3)) ((b.1.mul a.3).add (a.2.mul b.3))) false

def Is (a : Ratio) (x : Rat) : Prop := a.den ≠ 0 → x * a.den = a.plus - a.minus

variable {a b : Ratio} {x y : Rat}

theorem Is.neg (h : a.Is x) : a.neg.Is (-x) := by
  simp only [Is, Ratio.neg] at *; grind

theorem Is.add (ha : a.Is x) (hb : b.Is y) : (a.add b).Is (x + y) := by
  intro h
  have ⟨h₁, h₂⟩ := Nat.mul_ne_zero_iff.mp h
  have := ha h₁; have := hb h₂
  simp only [Ratio.add, Nat.add_eq, Nat.mul_eq, Rat.natCast_add, Rat.natCast_mul]; grind

theorem Is.mul (ha : a.Is x) (hb : b.Is y) : (a.mul b).Is (x * y) := by
  intro h
  have ⟨h₁, h₂⟩ := Nat.mul_ne_zero_iff.mp h
  have := ha h₁; have := hb h₂
  simp only [Ratio.mul, Nat.add_eq, Nat.mul_eq, Rat.natCast_add, Rat.natCast_mul]; grind

theorem cast_sub {m n : Nat} (h : n ≤ m) : ((m - n : Nat) : Rat) = m - n := by
  obtain ⟨k, rfl⟩ := Nat.exists_eq_add_of_le h
  simp [Rat.natCast_add]; grind

theorem Is.inv (h : a.Is x) : a.inv.Is x⁻¹ := by
  unfold Ratio.inv
  cases zero : a.3.beq 0
  case true => simp [Is]
  have := h (Nat.ne_of_beq_eq_false zero)
  cases sign : a.2.ble a.1 <;> intro nonzero <;> simp only [Nat.sub_eq] at nonzero ⊢
  all_goals
    have cast : ((_ : Nat) : Rat) ≠ 0 := mt Rat.natCast_eq_zero_iff.mp nonzero
    rw [cast_sub (by omega)] at cast ⊢
    grind

theorem mul_pow (x y : Rat) (n : Nat) : (x * y) ^ n = x ^ n * y ^ n := by
  induction n <;> grind

theorem neg_pow (x : Rat) (n : Nat) : (-x) ^ n = if n % 2 = 0 then x ^ n else -x ^ n := by
  induction n <;> grind

theorem Is.pow (h : a.Is x) (n : Nat) : (a.pow n).Is (x ^ n) := by
  have key (nonzero : a.3 ^ n ≠ 0) : x ^ n * (a.3 : Rat) ^ n = (a.1 - a.2 : Rat) ^ n := by
    cases n with
    | zero => simp
    | succ n => rw [← mul_pow, h (by intro zero; simp [zero] at nonzero)]
  unfold Ratio.pow
  cases sign : a.2.ble a.1
  case true =>
    intro nonzero
    simp [Rat.natCast_pow, cast_sub (Nat.le_of_ble_eq_true sign), key nonzero]; grind
  have le : a.1 ≤ a.2 := by have := Nat.not_le_of_not_ble_eq_true (ne_true_of_eq_false sign); omega
  rw [show (a.1 - a.2 : Rat) = -(a.2 - a.1) by grind, neg_pow] at key
  cases parity : (n.mod 2).beq 0 <;> intro nonzero
  · have : n % 2 ≠ 0 := Nat.ne_of_beq_eq_false parity
    simp only [Nat.pow_eq, Nat.sub_eq, Rat.natCast_pow, cast_sub le, key nonzero]; grind
  · have : n % 2 = 0 := Nat.eq_of_beq_eq_true parity
    simp only [Nat.pow_eq, Nat.sub_eq, Rat.natCast_pow, cast_sub le, key nonzero]; grind

theorem Is.compare {test} (ha : a.Is x) (hb : b.Is y) (h : compare test a b = true) :
    ∃ m n, test m n = true ∧ (x < y ↔ m < n) ∧ (y < x ↔ n < m) := by
  unfold Ratio.compare at h
  cases zero : (a.3.mul b.3).beq 0 <;> simp only [zero, Bool.false_eq_true] at h
  have nonzero : a.3 * b.3 ≠ 0 := Nat.ne_of_beq_eq_false zero
  have ⟨h₁, h₂⟩ := Nat.mul_ne_zero_iff.mp nonzero
  have positive : (0 : Rat) < (a.3 * b.3 : Nat) := Rat.natCast_pos.mpr (by omega)
  have ha := ha h₁; have hb := hb h₂
  have : x * (a.3 * b.3) = a.1 * b.3 - a.2 * b.3 := by grind
  have : y * (a.3 * b.3) = b.1 * a.3 - b.2 * a.3 := by grind
  refine ⟨_, _, h, ?_, ?_⟩ <;>
  · rw [← Rat.mul_lt_mul_right positive, ← Rat.natCast_lt_natCast]
    simp only [Nat.add_eq, Nat.mul_eq, Rat.natCast_add, Rat.natCast_mul]; grind

end Ratio

noncomputable def Term.ratio (t : Term) : Ratio :=
  t.rec (fun n => ⟨n, 0, 1⟩) (fun digits places => ⟨digits, 0, Nat.pow 10 places⟩) (fun _ a => a.neg)
    (fun _ _ a b => a.add b) (fun _ _ a b => a.add b.neg) (fun _ _ a b => a.mul b)
    (fun _ _ a b => a.mul b.inv) (fun _ n a => a.pow n)

theorem Term.ratio_is (t : Term) : t.ratio.Is t.value := by
  induction t with
  | nat n => intro _; show (n : Rat) * 1 = n - 0; grind
  | decimal digits places =>
    intro nonzero
    have : ((10 ^ places : Nat) : Rat) ≠ 0 := mt Rat.natCast_eq_zero_iff.mp nonzero
    show Rat.ofScientific digits true places * (10 ^ places : Nat) = digits - 0
    rw [Rat.ofScientific_true_def, Rat.mkRat_eq_div, Rat.intCast_natCast, Rat.div_mul_cancel this]; grind
  | neg _ a => exact a.neg
  | add _ _ a b => exact a.add b
  | sub _ _ a b => rw [value, Rat.sub_eq_add_neg]; exact a.add b.neg
  | mul _ _ a b => exact a.mul b
  | div _ _ a b => exact a.mul b.inv
  | pow _ n a => exact a.pow n

noncomputable def Formula.check (p : Formula) : Bool :=
  p.rec (fun a b => a.ratio.compare Nat.beq b.ratio)
    (fun a b => a.ratio.compare (fun m n => !m.beq n) b.ratio)
    (fun a b => a.ratio.compare (fun m n => m.succ.ble n) b.ratio)
    (fun a b => a.ratio.compare Nat.ble b.ratio)
    (fun _ _ p q => p.rec false q) (fun _ _ p q => p.rec q true)

theorem sound (p : Formula) (h : p.check = true) : p.Holds := by
  induction p with
  | eq a b | le a b =>
    obtain ⟨m, n, test, _⟩ := a.ratio_is.compare b.ratio_is h
    simp at test; simp only [Formula.Holds]; grind
  | lt a b =>
    obtain ⟨m, n, test, less, _⟩ := a.ratio_is.compare (test := fun m n => m.succ.ble n) b.ratio_is h
    exact less.mpr (Nat.le_of_ble_eq_true test)
  | ne a b =>
    obtain ⟨m, n, test, _⟩ := a.ratio_is.compare (test := fun m n => !m.beq n) b.ratio_is h
    have : m ≠ n := by rintro rfl; simp at test
    simp only [Formula.Holds]; grind
  | and p q hp hq =>
    have : (p.check.rec false q.check : Bool) = true := h
    cases first : p.check <;> simp_all [Formula.Holds]
  | or p q hp hq =>
    have : (p.check.rec q.check true : Bool) = true := h
    cases first : p.check <;> simp_all [Formula.Holds]

end Hermes.Arithmetic
