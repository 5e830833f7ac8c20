import Hermes.Field
/-!
# Equations that follow by algebra, checked from a certificate

A `Claim` lists premises and a goal, each with a multiplier. `check` clears the denominators, and multiplies out to
see that the multiples of the premises add up to that of the goal. `sound` turns the result into the claim itself.
-/
namespace Hermes.Algebra
open Lean.Grind.CommRing (Expr)

inductive Term where
  | nat (n : Nat)
  | decimal (digits places : Nat)
  | var (index : Nat)
  | neg (a : Term)
  | add (a b : Term)
  | sub (a b : Term)
  | mul (a b : Term)
  | div (a b : Term)
  | pow (a : Term) (n : Nat)
  deriving DecidableEq

inductive Formula where
  | eq (a b : Term)
  | or (p q : Formula)

inductive Claim where
  | goal (p : Formula) (multiplier : Term)
  | given (p : Formula) (multiplier : Term) (rest : Claim)
  | nonzero (a : Term) (rest : Claim)

variable {R : Type} [OrderedField R] (values : Lean.RArray R)

def Term.value : Term → R
  | nat n => OfNat.ofNat n
  | decimal digits places => OfScientific.ofScientific digits true places
  | var index => values.get index
  | neg a => -a.value
  | add a b => a.value + b.value
  | sub a b => a.value - b.value
  | mul a b => a.value * b.value
  | div a b => a.value / b.value
  | pow a n => a.value ^ n

def Formula.Holds : Formula → Prop
  | eq a b => a.value values = b.value values
  | or p q => p.Holds ∨ q.Holds

def Claim.Holds : Claim → Prop
  | goal p _ => p.Holds values
  | given p _ rest => p.Holds values → rest.Holds
  | nonzero a rest => a.value values ≠ 0 → rest.Holds

/-- The values of the variables, numbered from `first`. -/
def table (list : List R) (first := 0) : Lean.RArray R :=
  match list with
  | [] => .leaf 0
  | x :: rest => .branch (first + 1) (.leaf x) (table rest (first + 1))

def Claim.Valid (claim : Claim) : Prop := ∀ {R : Type} [OrderedField R] (values : Lean.RArray R), claim.Holds values

/-- A term that is zero just where the formula holds. -/
def Formula.gap : Formula → Term
  | eq a b => .sub a b
  | or p q => .mul p.gap q.gap

/-- A product in which `none` stands for 1, so that the kernel does no work for a term without a denominator. -/
noncomputable def times (a : Expr) (b : Option Expr) : Expr := b.rec a (.mul a)

noncomputable def both (a b : Option Expr) : Option Expr := a.rec b fun a => some (times a b)

/-- The numerator and the denominator. -/
noncomputable def Term.quotient (t : Term) : Expr × Option Expr :=
  t.rec (fun n => (.natCast n, none)) (fun digits places => (.natCast digits, some (.pow (.natCast 10) places)))
    (fun index => (.var index, none)) (fun _ a => (.neg a.1, a.2))
    (fun _ _ a b => (.add (times a.1 b.2) (times b.1 a.2), both a.2 b.2))
    (fun _ _ a b => (.sub (times a.1 b.2) (times b.1 a.2), both a.2 b.2))
    (fun _ _ a b => (.mul a.1 b.1, both a.2 b.2)) (fun _ _ a b => (times a.1 b.2, some (times b.1 a.2)))
    (fun _ n a => (.pow a.1 n, a.2.rec none fun d => some (.pow d n)))

noncomputable def Term.isNonzeroConstant (t : Term) : Bool :=
  t.quotient.1.toPoly_k.rec (fun k => !k.beq' 0) fun _ _ _ _ => false

/-- It is a product of constants and of terms that are `known` not to be zero. -/
noncomputable def Term.isNonzero (known : List Term) : Term → Bool
  | mul a b | div a b => a.isNonzero known && b.isNonzero known
  | neg a | pow a _ => a.isNonzero known
  | t => known.any (· = t) || t.isNonzeroConstant

noncomputable def Term.isDefined (known : List Term) (t : Term) : Bool :=
  t.rec (fun _ => true) (fun _ _ => true) (fun _ => true) (fun _ a => a) (fun _ _ a b => a && b) (fun _ _ a b => a && b)
    (fun _ _ a b => a && b) (fun _ divisor a b => a && b && divisor.isNonzero known) (fun _ _ a => a)

/-- `total` is the sum of the multiples of the premises so far. -/
noncomputable def Claim.check (known : List Term) (total : Expr) : Claim → Bool
  | nonzero a rest => rest.check (a :: known) total
  | given p m rest => p.gap.isDefined known && rest.check known (.add total (.mul m.quotient.1 p.gap.quotient.1))
  | goal p m => p.gap.isDefined known && m.isDefined known && m.isNonzero known &&
      (Lean.Grind.CommRing.Expr.sub total (.mul m.quotient.1 p.gap.quotient.1)).toPoly_k.beq' (.num 0)

noncomputable def denominator (d : Option Expr) : R := d.rec 1 (·.denote values)

theorem denote_times (a b) : (times a b).denote values = a.denote values * denominator values b := by
  cases b
  · exact (Lean.Grind.Semiring.mul_one _).symm
  · rfl

theorem denominator_both (a b) : denominator values (both a b) = denominator values a * denominator values b := by
  cases a
  · exact (Lean.Grind.Semiring.one_mul _).symm
  · exact denote_times ..

def Term.IsQuotient (t : Term) : Prop :=
  denominator values t.quotient.2 ≠ 0 ∧ t.quotient.1.denote values = t.value values * denominator values t.quotient.2

variable {values} {known : List Term}

theorem denote_of_constant {e : Expr} {k : Int} (h : e.toPoly_k = .num k) : e.denote values = Int.cast k := by
  rw [← e.denote_toPoly, ← e.toPoly_k_eq_toPoly, h]; rfl

theorem Term.IsQuotient.ne_zero {t : Term} (h : t.IsQuotient values) (given : ∀ a ∈ known, a.value values ≠ 0)
    (evident : (known.any (· = t) || t.isNonzeroConstant) = true) : t.value values ≠ 0 := by
  rcases Bool.or_eq_true_iff.mp evident with listed | constant
  · exact given t (by simpa using listed)
  unfold isNonzeroConstant at constant
  cases same : t.quotient.1.toPoly_k <;> simp only [same, Bool.false_eq_true] at constant
  rename_i k
  have : k ≠ 0 := by rintro rfl; exact absurd constant (by decide)
  have := Lean.Grind.IsCharP.intCast_eq_zero_iff (α := R) 0 k
  have := denote_of_constant (values := values) same
  have := h.2
  grind

theorem Term.sound (given : ∀ a ∈ known, a.value values ≠ 0) (t : Term) (defined : t.isDefined known = true) :
    t.IsQuotient values ∧ (t.isNonzero known = true → t.value values ≠ 0) := by
  have plain {t : Term} (h : t.IsQuotient values) := And.intro h (h.ne_zero given)
  induction t with
  | nat n => exact plain ⟨by show (1 : R) ≠ 0; grind, by
      show (n : R) = OfNat.ofNat n * 1; rw [Lean.Grind.Semiring.mul_one, Lean.Grind.Semiring.ofNat_eq_natCast]⟩
  | var index => exact plain ⟨by show (1 : R) ≠ 0; grind, (Lean.Grind.Semiring.mul_one _).symm⟩
  | decimal digits places =>
    have : (10 : R) ^ places ≠ 0 := fun zero => by have := Lean.Grind.Field.of_pow_eq_zero _ _ zero; grind
    refine plain ?_
    show ((10 : Nat) : R) ^ places ≠ 0 ∧ (digits : R) = (digits : R) / 10 ^ places * ((10 : Nat) : R) ^ places
    rw [← Lean.Grind.Semiring.ofNat_eq_natCast 10]
    generalize (10 : R) ^ places = scale, (digits : R) = top at *
    grind
  | neg a ha =>
    obtain ⟨⟨_, _⟩, _⟩ := ha defined
    show (denominator values a.quotient.2 ≠ 0 ∧ -a.quotient.1.denote values = _ * denominator values a.quotient.2) ∧ _
    grind [value, isNonzero]
  | pow a n ha =>
    obtain ⟨⟨_, same⟩, _⟩ := ha defined
    have power (x : R) := Lean.Grind.Field.of_pow_eq_zero x n
    have : denominator values (pow a n).quotient.2 = denominator values a.quotient.2 ^ n := by
      show denominator values (a.quotient.2.rec none fun d => some (.pow d n)) = _
      cases a.quotient.2
      · exact (Lean.Grind.Semiring.one_pow n).symm
      · rfl
    refine ⟨⟨this ▸ mt (power _) ‹_›, ?_⟩, fun h => mt (power _) (by grind [isNonzero])⟩
    rw [this, value, ← Lean.Grind.CommSemiring.mul_pow, ← same]; rfl
  | add a b ha hb | sub a b ha hb =>
    have ⟨first, second⟩ := Bool.and_eq_true_iff.mp defined
    obtain ⟨⟨_, _⟩, -⟩ := ha first; obtain ⟨⟨_, _⟩, -⟩ := hb second
    refine plain ?_
    first
    | show denominator values (both a.quotient.2 b.quotient.2) ≠ 0 ∧ (times a.quotient.1 b.quotient.2).denote values
        + (times b.quotient.1 a.quotient.2).denote values = _ * denominator values (both a.quotient.2 b.quotient.2)
    | show denominator values (both a.quotient.2 b.quotient.2) ≠ 0 ∧ (times a.quotient.1 b.quotient.2).denote values
        - (times b.quotient.1 a.quotient.2).denote values = _ * denominator values (both a.quotient.2 b.quotient.2)
    simp only [denote_times, denominator_both, value]; grind
  | mul a b ha hb =>
    have ⟨first, second⟩ := Bool.and_eq_true_iff.mp defined
    obtain ⟨⟨_, _⟩, _⟩ := ha first; obtain ⟨⟨_, _⟩, _⟩ := hb second
    show (denominator values (both a.quotient.2 b.quotient.2) ≠ 0 ∧ a.quotient.1.denote values
      * b.quotient.1.denote values = _ * denominator values (both a.quotient.2 b.quotient.2)) ∧ _
    simp only [denominator_both, value, isNonzero]; grind
  | div a b ha hb =>
    have ⟨parts, _⟩ := Bool.and_eq_true_iff.mp defined
    have ⟨first, second⟩ := Bool.and_eq_true_iff.mp parts
    obtain ⟨⟨_, _⟩, _⟩ := ha first; obtain ⟨⟨_, _⟩, divisor⟩ := hb second
    have := divisor ‹_›
    show ((times b.quotient.1 a.quotient.2).denote values ≠ 0 ∧ (times a.quotient.1 b.quotient.2).denote values
      = _ * (times b.quotient.1 a.quotient.2).denote values) ∧ _
    simp only [denote_times, value, isNonzero]; grind

theorem Formula.holds_iff (given : ∀ a ∈ known, a.value values ≠ 0) (p : Formula) (defined : p.gap.isDefined known) :
    p.Holds values ↔ p.gap.quotient.1.denote values = 0 := by
  have ⟨⟨_, _⟩, _⟩ := p.gap.sound given defined
  have (p : Formula) : p.Holds values ↔ p.gap.value values = 0 := by
    induction p <;> simp only [Holds, gap, Term.value] <;> grind [Lean.Grind.Field.of_mul_eq_zero]
  rw [this]; grind [Lean.Grind.Field.of_mul_eq_zero]

theorem Claim.sound (claim : Claim) {total : Expr} (listed : ∀ a ∈ known, a.value values ≠ 0)
    (zero : total.denote values = 0) (h : claim.check known total = true) : claim.Holds values := by
  induction claim generalizing known total with
  | nonzero a rest ih => exact fun new => ih (known := a :: known) (by grind) zero h
  | given p m rest ih =>
    have ⟨defined, h⟩ := Bool.and_eq_true_iff.mp h
    refine fun holds => ih listed ?_ h
    show total.denote values + m.quotient.1.denote values * p.gap.quotient.1.denote values = 0
    have := (p.holds_iff listed defined).mp holds; grind
  | goal p m =>
    simp only [check, Bool.and_eq_true, Lean.Grind.CommRing.Poly.beq'_eq] at h
    obtain ⟨⟨⟨defined, usable⟩, evident⟩, same⟩ := h
    have ⟨⟨_, _⟩, _⟩ := m.sound listed usable
    have : total.denote values - m.quotient.1.denote values * p.gap.quotient.1.denote values = 0 :=
      (denote_of_constant same).trans Lean.Grind.Ring.intCast_zero
    refine (p.holds_iff listed defined).mpr ?_
    grind [Lean.Grind.Field.of_mul_eq_zero]

theorem sound (claim : Claim) (h : claim.check [] (.natCast 0) = true) : claim.Valid :=
  fun _ => claim.sound (known := []) (total := .natCast 0) nofun Lean.Grind.Semiring.natCast_zero h

end Hermes.Algebra
