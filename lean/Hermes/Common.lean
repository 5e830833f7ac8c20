import Hermes.Numbers
import Hermes.Reals
/-!
# Mathlib's common spellings, in core Lean

Models learn Lean from Mathlib. With `open Hermes.Common`, the statements that they write most often mean the same
here. `ℝ` is a variable of the theorem, `{ℝ : Type} [Reals ℝ]`.
-/
namespace Hermes.Common

export Hermes (Reals sq_nonneg sqrt_spec sign_mul sign_of_product)

scoped notation "ℕ" => Nat
scoped notation "ℤ" => Int
scoped notation "ℚ" => Rat

section
set_option hygiene false
set_option quotPrecheck false
scoped prefix:max (priority := high) "√" => (Hermes.Reals.root 2 : ℝ → ℝ)
scoped notation "π" => (Hermes.Reals.«π» : ℝ)
scoped notation "Real.pi" => (Hermes.Reals.«π» : ℝ)
scoped notation "Real.sqrt" => (Hermes.Reals.root 2 : ℝ → ℝ)
scoped notation "Real.log" => (Hermes.Reals.log : ℝ → ℝ)
scoped notation "Real.sin" => (Hermes.Reals.sin : ℝ → ℝ)
scoped notation "Real.cos" => (Hermes.Reals.cos : ℝ → ℝ)
end

variable {α : Type}

@[grind] def abs [LE α] [DecidableLE α] [Neg α] [OfNat α 0] (x : α) : α := if 0 ≤ x then x else -x

scoped macro:max atomic("|" noWs) x:term noWs "|" : term => `(abs $x)

abbrev Even [Mod α] [OfNat α 0] [OfNat α 2] (n : α) : Prop := n % 2 = 0
abbrev Odd [Mod α] [OfNat α 1] [OfNat α 2] (n : α) : Prop := n % 2 = 1

@[grind] def Nat.factorial : Nat → Nat
  | 0 => 1
  | n + 1 => (n + 1) * factorial n

scoped notation:10000 n "!" => Nat.factorial n

def Nat.choose (n k : Nat) : Nat := falling n k / Nat.factorial k

def Nat.Prime (p : Nat) : Prop := 2 ≤ p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p

theorem Nat.Prime.small {p : Nat} (h : Nat.Prime p) : 2 ≤ p ∧ (p % 2 = 0 → p = 2) ∧ (p % 3 = 0 → p = 3) := by
  have := h.1; have := h.2 2; have := h.2 3; omega

grind_pattern Nat.Prime.small => Nat.Prime p

theorem Nat.Prime.noFactor {p : Nat} (h : Nat.Prime p) (depth : Nat) {start : Nat} (low : 2 ≤ start) :
    noFactor p depth start = true := by
  induction depth generalizing start with
  | zero =>
    show (!(p % start).beq 0 || p.beq start) = true
    have := fun zero => h.2 start (Nat.dvd_of_mod_eq_zero zero)
    cases zero : (p % start).beq 0 <;> simp_all <;> omega
  | succ k ih => exact Bool.and_eq_true_iff.mpr ⟨ih low, ih (Nat.le_add_right_of_le low)⟩

theorem Nat.prime_iff (p : Nat) : 2 ≤ p ∧ noFactor p (p.log2 / 2 + 1) 2 = true ↔ Nat.Prime p := by
  refine ⟨fun ⟨two, trial⟩ => ?_, fun h => ⟨h.1, h.noFactor _ (by decide)⟩⟩
  have square : p < 2 ^ (p.log2 / 2 + 1) * 2 ^ (p.log2 / 2 + 1) :=
    Nat.pow_add .. ▸ Nat.lt_of_lt_of_le Nat.lt_log2_self (Nat.pow_le_pow_right (by decide) (by omega))
  obtain ⟨q, same, prime⟩ := prime_of_trial (x := p) (p.log2 / 2 + 1) (by simp [square, trial]; omega)
  exact Rat.natCast_inj.mp same ▸ prime

noncomputable instance (p : Nat) : Decidable (Nat.Prime p) := decidable_of_iff _ (Nat.prime_iff p)

/-- A finite set is a list here. -/
abbrev Finset.range (n : Nat) : List Nat := List.range n
abbrev Finset.Icc (first last : Nat) : List Nat := List.range' first (last + 1 - first)

def sum [Add α] [OfNat α 0] (range : List Nat) (f : Nat → α) : α := range.foldl (· + f ·) 0
def prod [Mul α] [OfNat α 1] (range : List Nat) (f : Nat → α) : α := range.foldl (· * f ·) 1

scoped notation "∑ " k:max " ∈ " range ", " term:67 => sum range fun k => term
scoped notation "∏ " k:max " ∈ " range ", " term:67 => prod range fun k => term
scoped macro "∑ " k:ident " in " range:term ", " term:term:67 : term => `(sum $range fun $k => $term)

theorem sum_range_zero [Add α] [OfNat α 0] (f : Nat → α) : sum (Finset.range 0) f = 0 := rfl

theorem sum_range_succ [Add α] [OfNat α 0] (f : Nat → α) (n : Nat) :
    sum (Finset.range (n + 1)) f = sum (Finset.range n) f + f n := by
  simp [sum, Finset.range, List.range_succ]

theorem sum_Icc_zero [Add α] [OfNat α 0] (f : Nat → α) : sum (Finset.Icc 1 0) f = 0 := rfl

theorem sum_Icc_succ [Add α] [OfNat α 0] (f : Nat → α) (n : Nat) :
    sum (Finset.Icc 1 (n + 1)) f = sum (Finset.Icc 1 n) f + f (n + 1) := by
  simp [sum, Finset.Icc, List.range'_concat, Nat.add_comm 1 n]

/-- Induction on `n`, for the closed form of a sum. -/
scoped macro "sum_induction" n:ident : tactic => `(tactic|
  induction $n:ident <;> simp only [sum_range_zero, sum_range_succ, sum_Icc_zero, sum_Icc_succ] at * <;> grind)

end Hermes.Common
