import Hermes.Estimate
/-! # Exact sines and cosines at multiples of 15°, derived from the laws -/
namespace Hermes
open Reals

variable {R : Type} [Reals R] {x y s c s' c' : R}

def Angle (x s c : R) : Prop := sin x = s ∧ cos x = c

theorem Angle.add (hx : Angle x s c) (hy : Angle y s' c') : Angle (x + y) (s * c' + c * s') (c * c' - s * s') := by
  simp only [Angle, sin_add, cos_add, hx.1, hx.2, hy.1, hy.2, and_self]

theorem Angle.congr (h : Angle x s c) (same : x = y ∧ s = s' ∧ c = c') : Angle y s' c' := by
  obtain ⟨rfl, rfl, rfl⟩ := same; exact h

theorem Angle.zero : Angle (0 : R) 0 1 := by
  have h₁ := sin_add (0 : R) (π / 2); have h₂ := cos_add (0 : R) (π / 2)
  rw [show (0 : R) + π / 2 = π / 2 by grind, sin_half_pi, cos_half_pi] at h₁ h₂
  constructor <;> grind

theorem Angle.neg (h : Angle x s c) : Angle (-x) (-s) c := by
  have := sin_sq_add_cos_sq x
  have h₁ := sin_add x (-x); have h₂ := cos_add x (-x)
  rw [show x + -x = 0 by grind] at h₁ h₂
  have ⟨_, _⟩ := zero (R := R); have ⟨_, _⟩ := h
  constructor <;> grind

theorem Angle.right : Angle (π / 2 : R) 1 0 := ⟨sin_half_pi, cos_half_pi⟩

theorem Angle.thirty : Angle (π / 6 : R) (1 / 2) (√3 / 2) := by
  have triple := sin_triple (π / 2 : R)
  rw [sin_half_pi, show (π / 2 / 3 : R) = π / 6 by grind] at triple
  have : sin (π / 6 : R) ≠ -1 := by estimate
  have : (2 * sin (π / 6 : R) - 1) ^ 2 = 0 := by grind
  have := Lean.Grind.Field.of_pow_eq_zero _ _ this
  have := sin_sq_add_cos_sq (π / 6 : R)
  have : √3 = 2 * cos (π / 6 : R) := root_eq (by decide) (by estimate) (by grind)
  constructor <;> grind

theorem Angle.fortyFive : Angle (π / 4 : R) (√2 / 2) (√2 / 2) := by
  have double := cos_add (π / 4 : R) (π / 4)
  rw [show (π / 4 + π / 4 : R) = π / 2 by grind, cos_half_pi] at double
  have := sin_sq_add_cos_sq (π / 4 : R)
  have : √2 = 2 * sin (π / 4 : R) := root_eq (by decide) (by estimate) (by grind)
  have : √2 = 2 * cos (π / 4 : R) := root_eq (by decide) (by estimate) (by grind)
  constructor <;> grind

theorem Angle.quarter (h : Angle x s c) : Angle (x + π / 2) c (-s) := (h.add right).congr (by grind)

theorem Angle.sixty : Angle (π / 3 : R) (√3 / 2) (1 / 2) := thirty.neg.quarter.congr (by grind)

theorem Angle.fifteen : Angle (π / 12 : R) (√2 * (√3 - 1) / 4) (√2 * (√3 + 1) / 4) :=
  (fortyFive.add thirty.neg).congr (by grind)

theorem Angle.seventyFive : Angle (5 * π / 12 : R) (√2 * (√3 + 1) / 4) (√2 * (√3 - 1) / 4) :=
  (fortyFive.add thirty).congr (by grind)

end Hermes
