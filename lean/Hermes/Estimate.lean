import Hermes.Reals
/-!
# Interval arithmetic

`estimate` proves `<`, `≤` and `≠` between closed real terms, and `=` where the bounds are exact.
Instance search follows the shape of a term
to build its bounds, and the kernel computes them.
-/
namespace Hermes
open Reals

/-- `none` says nothing about a number. -/
abbrev Bounds := Option (Rat × Rat)

namespace Bounds

def scale : Nat := 10 ^ 24

def exactly (q : Rat) : Bounds := some (q, q)
def neg (a : Bounds) : Bounds := a.map fun (l, h) => (-h, -l)
def add (a b : Bounds) : Bounds := a.bind fun (l, h) => b.map fun (l', h') => (l + l', h + h')

def hull (a b : Bounds) : Bounds :=
  a.bind fun (l, h) => b.map fun (l', h') => (if l ≤ l' then l else l', if h ≤ h' then h' else h)

def times (q : Rat) (b : Bounds) : Bounds := b.map fun (l, h) => if 0 ≤ q then (q * l, q * h) else (q * h, q * l)
def mul (a b : Bounds) : Bounds := a.bind fun (l, h) => hull (times l b) (times h b)
def inv (a : Bounds) : Bounds := a.bind fun (l, h) => if 0 < l ∨ h < 0 then some (h⁻¹, l⁻¹) else none

def pow (a : Bounds) : Nat → Bounds
  | 0 => exactly 1
  | n + 1 => mul (pow a n) a

/-- Newton's method from above. It is only a guess: `root` checks what it returns. -/
def descend (n x : Nat) : (fuel guess : Nat) → Nat
  | 0, guess => guess
  | fuel + 1, guess =>
    let next := ((n - 1) * guess + x / guess ^ (n - 1)) / n
    if next < guess then descend n x fuel next else guess

/-- Exact where the root is rational. -/
def rootBelow (n : Nat) (q : Rat) : Rat :=
  let x := q.num.toNat * q.den ^ (n - 1) * scale ^ n
  mkRat (descend n x 400 (2 ^ (x.log2 / n + 1))) (q.den * scale)

def rootAbove (n : Nat) (q : Rat) : Rat := if q ≤ rootBelow n q ^ n then rootBelow n q else rootBelow n q + mkRat 1 scale

def root (n : Nat) (a : Bounds) : Bounds := a.bind fun (l, h) =>
  let l' := rootBelow n l
  let h' := rootAbove n h
  if 0 < n ∧ 0 ≤ l ∧ 0 ≤ l' ∧ 0 ≤ h' ∧ l' ^ n ≤ l ∧ h ≤ h' ^ n then some (l', h') else none

/-- Widens to short fractions, so that repeated products stay small. -/
def round (a : Bounds) : Bounds := a.bind fun (l, h) =>
  let l' := mkRat (l.num * scale / l.den) scale
  let h' := mkRat (h.num * scale / h.den + 1) scale
  if l' ≤ l ∧ h ≤ h' then some (l', h') else none

/-- `log x = 2 log √x`, and near 1 the logarithm lies between `1 - 1/x` and `x - 1`. -/
def log (a : Bounds) : Nat → Bounds
  | 0 => a.bind fun (l, h) => if 0 < l then some (1 + -l⁻¹, h + -1) else none
  | n + 1 => a.bind fun (l, _) => if 0 < l then times 2 (log (round (root 2 a)) n) else none

/-- The triple-angle formula, down to an angle that is nearly its own sine. -/
def sin (a : Bounds) : Nat → Bounds
  | 0 => hull (add a (neg (mul a a))) (add a (mul a a))
  | n + 1 => (sin (times 3⁻¹ a) n).bind fun s => round (mul s (add (exactly 3) (neg (times 4 (mul s s)))))

def below (a b : Bounds) : Bool := a.any fun (_, h) => b.any fun (l, _) => h < l
def atMost (a b : Bounds) : Bool := a.any fun (_, h) => b.any fun (l, _) => h ≤ l

end Bounds

variable {R : Type} [Reals R] {x y : R} {a b : Bounds}

class Within (x : R) (a : outParam Bounds) : Prop where
  out : ∀ l h, a = some (l, h) → ofRat l ≤ x ∧ x ≤ ofRat h

namespace Within

theorem nothing : Within x none := ⟨nofun⟩
theorem between {l h : Rat} (bounds : ofRat l ≤ x ∧ x ≤ ofRat h) : Within x (some (l, h)) := ⟨by grind⟩
theorem congr (h : Within x a) (same : x = y) : Within y a := same ▸ h

theorem bind {f} (hx : Within x a) (step : ∀ l h, ofRat l ≤ x → x ≤ ofRat h → Within y (f (l, h))) :
    Within y (a.bind f) := by
  match a, hx with
  | none, _ => exact nothing
  | some (l, h), hx => exact step l h (hx.out l h rfl).1 (hx.out l h rfl).2

theorem map {f} (hx : Within x a) (step : ∀ l h, ofRat l ≤ x → x ≤ ofRat h → Within y (some (f (l, h)))) :
    Within y (a.map f) := by
  rw [Option.map_eq_bind]; exact hx.bind step

theorem guard {c : Prop} [Decidable c] (h : c → Within x a) : Within x (if c then a else none) := by
  split
  · exact h ‹_›
  · exact nothing

theorem ofRat_pos {q : Rat} (h : 0 < q) : (0 : R) < ofRat q := ofRat_nat (R := R) 0 ▸ ofRat_lt h
theorem ofRat_nonneg {q : Rat} (h : 0 ≤ q) : (0 : R) ≤ ofRat q := ofRat_nat (R := R) 0 ▸ ofRat_le h

instance rational (q : Rat) : Within (ofRat q : R) (.exactly q) := between (by grind)
instance nat (n : Nat) : Within (no_index (OfNat.ofNat n : R)) (.exactly (OfNat.ofNat n)) :=
  (rational _).congr (ofRat_nat n)

instance (digits places : Nat) :
    Within (OfScientific.ofScientific digits true places : R) (.exactly (OfScientific.ofScientific digits true places)) :=
  (rational _).congr (ofRat_decimal ..)

instance : Within (π : R) (some (3.14159265358979323846, 3.14159265358979323847)) := between pi_bounds
instance : Within (e : R) (some (2.71828182845904523536, 2.71828182845904523537)) := between e_bounds

instance neg [hx : Within x a] : Within (-x) a.neg :=
  hx.map fun l h _ _ => between (by simp only [ofRat_neg]; grind)

instance add [hx : Within x a] [hy : Within y b] : Within (x + y) (a.add b) :=
  hx.bind fun _ _ _ _ => hy.map fun _ _ _ _ => between (by simp only [ofRat_add]; grind)

instance sub [Within x a] [Within y b] : Within (x - y) (a.add b.neg) := (add (x := x) (y := -y)).congr (by grind)

theorem hull {z : R} (hx : Within x a) (hy : Within y b) (inside : x ≤ z ∧ z ≤ y ∨ y ≤ z ∧ z ≤ x) :
    Within z (a.hull b) :=
  hx.bind fun l h _ _ => hy.map fun l' h' _ _ => between (by
    have := @ofRat_le R _ l l'; have := @ofRat_le R _ l' l; have := @ofRat_le R _ h h'; have := @ofRat_le R _ h' h
    constructor <;> split <;> grind)

theorem mul_between {l h : R} (low : l ≤ x) (high : x ≤ h) (y : R) :
    (0 ≤ y → l * y ≤ x * y ∧ x * y ≤ h * y) ∧ (y ≤ 0 → h * y ≤ x * y ∧ x * y ≤ l * y) :=
  open Lean.Grind.OrderedRing in
  ⟨fun s => ⟨mul_le_mul_of_nonneg_right low s, mul_le_mul_of_nonneg_right high s⟩,
   fun s => ⟨mul_le_mul_of_nonpos_right high s, mul_le_mul_of_nonpos_right low s⟩⟩

theorem times (q : Rat) (hy : Within y b) : Within (ofRat q * y) (b.times q) :=
  hy.map fun l h low high => by
    have ⟨up, down⟩ := mul_between low high (ofRat q)
    dsimp only; split <;> apply between <;> simp only [ofRat_mul, Lean.Grind.CommSemiring.mul_comm (ofRat q : R)]
    · exact up (ofRat_nonneg ‹_›)
    · exact down (ofRat_nat (R := R) 0 ▸ ofRat_le (by grind))

instance mul [hx : Within x a] [hy : Within y b] : Within (x * y) (a.mul b) :=
  hx.bind fun l h low high => hull (hy.times l) (hy.times h) (by
    have ⟨up, down⟩ := mul_between low high y
    exact (Std.le_total (a := (0 : R)) (b := y)).imp up down)

theorem inv_le (same : 0 < x * y) (h : x ≤ y) : y⁻¹ ≤ x⁻¹ := by
  have : 0 ≤ (y - x) * (x * y)⁻¹ := Lean.Grind.OrderedRing.mul_nonneg (by grind) ((sign_inv _).2.mpr (by grind))
  rw [show (y - x) * (x * y)⁻¹ = x⁻¹ - y⁻¹ by have : x ≠ 0 ∧ y ≠ 0 := (by grind); grind] at this
  grind

instance inv [hx : Within x a] : Within x⁻¹ a.inv :=
  hx.bind fun l h low high => guard fun sign => between (by
    have sign : (0 : R) < ofRat l ∨ ofRat h < (0 : R) := sign.imp ofRat_pos fun h => ofRat_nat (R := R) 0 ▸ ofRat_lt h
    rw [ofRat_inv, ofRat_inv]
    exact ⟨inv_le ((sign_mul ..).1.mpr (by grind)) high, inv_le ((sign_mul ..).1.mpr (by grind)) low⟩)

instance div [Within x a] [Within y b] : Within (x / y) (a.mul b.inv) :=
  (mul (x := x) (y := y⁻¹)).congr (Lean.Grind.Field.div_eq_mul_inv ..).symm

instance pow [Within x a] (n : Nat) : Within (x ^ n) (a.pow n) := by
  induction n with
  | zero => exact (nat 1).congr (by grind)
  | succ n ih => exact (mul (x := x ^ n) (y := x)).congr (by grind)

instance [hx : Within x a] : Within (abs x) (a.hull a.neg) := hull hx (neg (x := x)) (by grind [abs])
instance [hx : Within x a] [hy : Within y b] : Within (max x y) (a.hull b) := hull hx hy (by grind [max])
instance [hx : Within x a] [hy : Within y b] : Within (min x y) (a.hull b) := hull hx hy (by grind [min])

instance root [hx : Within x a] (n : Nat) : Within (Hermes.root n x) (a.root n) :=
  hx.bind fun l h low high => guard fun ⟨index, nonneg, _, nonneg', under, over⟩ => between (by
    have ⟨positive, power⟩ := root_spec (x := x) index (by have := ofRat_nonneg (R := R) nonneg; grind)
    have under := ofRat_le (R := R) under; have over := ofRat_le (R := R) over
    rw [ofRat_pow] at under over
    exact ⟨le_of_pow_le index positive (power.symm ▸ Std.le_trans under low),
      le_of_pow_le index (ofRat_nonneg nonneg') (power.symm ▸ Std.le_trans high over)⟩)

theorem round (hx : Within x a) : Within x a.round :=
  hx.bind fun _ _ low high => guard fun ⟨under, over⟩ =>
    between ⟨Std.le_trans (ofRat_le under) low, Std.le_trans high (ofRat_le over)⟩

theorem log (hx : Within x a) (n : Nat) : Within (Hermes.log x) (a.log n) := by
  induction n generalizing x a with
  | zero => exact hx.bind fun l h low high => guard fun positive => between (by
      have positive := ofRat_pos (R := R) positive
      have : 0 < x := by grind
      have := log_le this; have := log_le ((sign_inv x).1.mpr ‹_›); have := log_inv ‹0 < x›
      have := inv_le ((sign_mul ..).1.mpr (by grind)) low
      simp only [ofRat_add, ofRat_neg, ofRat_inv, ofRat_nat 1]; grind)
  | succ n ih => exact hx.bind fun l h low _ => guard fun positive => ((ih (round (root (x := x) 2))).times 2).congr (by
      have positive := ofRat_pos (R := R) positive
      rw [ofRat_nat]; exact log_root (by grind) (by decide))

theorem sin (hx : Within x a) (n : Nat) : Within (Hermes.sin x) (a.sin n) := by
  induction n generalizing x a with
  | zero => exact hull (sub (x := x) (y := x * x)) (add (x := x) (y := x * x)) (by have := sin_near x; grind)
  | succ n ih =>
    refine (ih ((hx.times 3⁻¹).congr (y := x / 3) (by rw [ofRat_inv, ofRat_nat]; grind))).bind fun l h low high => ?_
    have s := between ⟨low, high⟩
    have : Within (4 * (Hermes.sin (x / 3) * Hermes.sin (x / 3))) _ :=
      ((mul (hx := s) (hy := s)).times 4).congr (by rw [ofRat_nat])
    exact round ((mul (hx := s) (hy := @sub _ _ _ _ _ _ (nat 3) this)).congr (sin_triple x).symm)

instance [hx : Within x a] : Within (Hermes.log x) (a.log 30) := hx.log 30
instance [hx : Within x a] : Within (Hermes.sin x) (a.sin 20) := hx.sin 20
instance [h : Within (Hermes.sin (x + π / 2)) a] : Within (cos x) a := h.congr (cos_eq_sin x).symm

theorem lt [hx : Within x a] [hy : Within y b] (h : a.below b = true) : x < y := by
  simp only [Bounds.below, Option.any_eq_true, decide_eq_true_eq] at h
  obtain ⟨_, ha, _, hb, less⟩ := h
  have := hx.out _ _ ha; have := hy.out _ _ hb; have := ofRat_lt (R := R) less; grind

theorem le [hx : Within x a] [hy : Within y b] (h : a.atMost b = true) : x ≤ y := by
  simp only [Bounds.atMost, Option.any_eq_true, decide_eq_true_eq] at h
  obtain ⟨_, ha, _, hb, less⟩ := h
  have := hx.out _ _ ha; have := hy.out _ _ hb; have := ofRat_le (R := R) less; grind

theorem ne [Within x a] [Within y b] (h : (a.below b || b.below a) = true) : x ≠ y := by
  have := lt (x := x) (y := y); have := lt (x := y) (y := x); grind

theorem eq [Within x a] [Within y b] (h : (a.atMost b && b.atMost a) = true) : x = y := by
  have := le (x := x) (y := y); have := le (x := y) (y := x); grind

end Within

/-! Rough bounds are several times quicker to compute, and settle most comparisons. Fair ones settle most others. -/
namespace Rough
scoped instance (priority := high) [hx : Within x a] : Within (log x) (a.log 9) := hx.log 9
scoped instance (priority := high) [hx : Within x a] : Within (sin x) (a.sin 7) := hx.sin 7
end Rough

namespace Fair
scoped instance (priority := high) [hx : Within x a] : Within (log x) (a.log 18) := hx.log 18
scoped instance (priority := high) [hx : Within x a] : Within (sin x) (a.sin 12) := hx.sin 12
end Fair

macro "compare_bounds" : tactic => `(tactic| (
  set_option synthInstance.maxSize 4000 in
  first | with_reducible apply Within.lt | with_reducible apply Within.le | with_reducible apply Within.ne
        | with_reducible apply Within.eq
  decide +kernel))

macro "estimate" : tactic => `(tactic|
  first | (open Hermes.Rough in compare_bounds) | (open Hermes.Fair in compare_bounds) | compare_bounds)

end Hermes
