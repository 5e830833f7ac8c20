/-!
# Counting and number theory

These take and return `Rat`, so that a calculation needs no casts and nothing in it truncates. Most are
meant for whole numbers only: a theorem that applies one to anything but a literal also states
`IsInteger` of that argument, and its sign where that matters.
-/
namespace Hermes

abbrev IsInteger (x : Rat) : Prop := x.den = 1

def floor (x : Rat) : Rat := x.floor
def ceil (x : Rat) : Rat := x.ceil
def mod (x m : Rat) : Rat := x - m * floor (x / m)
def gcd (a b : Rat) : Rat := Int.gcd a.num b.num
def lcm (a b : Rat) : Rat := Int.lcm a.num b.num

abbrev Divides (d n : Rat) : Prop := n.num % d.num = 0
abbrev Congruent (a b m : Rat) : Prop := Divides m (a - b)

/-- `n * (n - 1) * …`, with `k` factors. -/
def falling (n : Nat) : Nat → Nat
  | 0 => 1
  | k + 1 => (n - k) * falling n k

def permutations (n k : Rat) : Rat := falling n.num.toNat k.num.toNat
def factorial (n : Rat) : Rat := permutations n n
def choose (n k : Rat) : Rat := permutations n k / factorial k

def totient (n : Rat) : Rat := (List.range n.num.toNat).countP fun k => k.gcd n.num.toNat == 1

/-- The number of positive divisors. -/
def divisorCount (n : Rat) : Rat := (List.range n.num.toNat).countP fun k => n.num.toNat % (k + 1) == 0

def sumOfFirst (f : Nat → Rat) : Nat → Rat
  | 0 => 0
  | n + 1 => sumOfFirst f n + f n

def productOfFirst (f : Nat → Rat) : Nat → Rat
  | 0 => 1
  | n + 1 => productOfFirst f n * f n

def sum (first last : Rat) (f : Rat → Rat) : Rat :=
  sumOfFirst (fun k => f (first + k)) (last - first + 1).num.toNat

def product (first last : Rat) (f : Rat → Rat) : Rat :=
  productOfFirst (fun k => f (first + k)) (last - first + 1).num.toNat

theorem sum_first {first : Rat} {f : Rat → Rat} (F : Rat → Rat) (base : F (first - 1) = 0)
    (step : ∀ k, first ≤ k → F k = F (k - 1) + f k) (count : Nat) :
    sum first (first - 1 + count) f = F (first - 1 + count) := by
  rw [sum, show first - 1 + count - first + 1 = count by grind, Rat.num_natCast, Int.toNat_natCast]
  induction count with
  | zero => rw [sumOfFirst, ← base]; congr 1; grind
  | succ n ih =>
    have : (0 : Rat) ≤ n := Rat.natCast_nonneg
    rw [sumOfFirst, ih, show first - 1 + (n + 1 : Nat) = first + n by simp [Rat.natCast_add]; grind,
      step (first + n) (by grind)]
    congr 2; grind

/-- Induction, for a closed form `F` of a sum. -/
theorem sum_eq {first last : Rat} {f : Rat → Rat} (F : Rat → Rat) (base : F (first - 1) = 0)
    (step : ∀ k, first ≤ k → F k = F (k - 1) + f k) (wholeFirst : IsInteger first) (wholeLast : IsInteger last)
    (nonneg : 0 ≤ last - first + 1) : sum first last f = F last := by
  have whole : IsInteger (last - first + 1) := by
    have cast (q : Rat) (h : IsInteger q) : q = q.num := Rat.ext (by simp) (by simpa)
    rw [cast last wholeLast, cast first wholeFirst, ← Rat.intCast_sub, ← Rat.intCast_one, ← Rat.intCast_add]
    exact Rat.den_intCast _
  have : last - first + 1 = (last - first + 1).num.toNat :=
    Rat.ext (by have := Rat.num_nonneg.mpr nonneg; simp; omega) (by simpa)
  have h := sum_first F base step (last - first + 1).num.toNat
  rwa [← this, show first - 1 + (last - first + 1) = last by grind] at h

def Prime (x : Rat) : Prop := ∃ p : Nat, x = p ∧ 2 ≤ p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p

/-- None of the `2 ^ depth` numbers from `start` is a proper factor of `p`. Halving keeps the kernel's stack shallow. -/
noncomputable def noFactor (p depth : Nat) : Nat → Bool :=
  depth.rec (fun start => !(p.mod start).beq 0 || p.beq start) fun k half start => half start && half (start.add (2 ^ k))

theorem eq_of_noFactor {p depth start d : Nat} (h : noFactor p depth start = true) (factor : d ∣ p)
    (low : start ≤ d) (high : d < start + 2 ^ depth) : d = p := by
  induction depth generalizing start with
  | zero =>
    obtain rfl : d = start := by omega
    have h : (!(p % d).beq 0 || p.beq d) = true := h
    simp [Nat.mod_eq_zero_of_dvd factor] at h; exact h.symm
  | succ k ih =>
    have ⟨first, second⟩ : noFactor p k start = true ∧ noFactor p k (start + 2 ^ k) = true := Bool.and_eq_true_iff.mp h
    by_cases early : d < start + 2 ^ k
    · exact ih first low early
    · exact ih second (by omega) (by omega)

/-- Trial division up to the square root. -/
theorem prime_of_trial {x : Rat} (depth : Nat)
    (h : x.den = 1 ∧ 2 ≤ x.num ∧ x.num.toNat < 2 ^ depth * 2 ^ depth ∧ noFactor x.num.toNat depth 2 = true) : Prime x := by
  obtain ⟨whole, two, square, trial⟩ := h
  refine ⟨x.num.toNat, Rat.ext (by simp; omega) (by simpa), by omega, fun d ⟨e, product⟩ => ?_⟩
  have hd := eq_of_noFactor trial ⟨e, product⟩
  have he := eq_of_noFactor (d := e) trial ⟨d, by rw [product, Nat.mul_comm]⟩
  have := @Nat.mul_le_mul (2 ^ depth) (2 ^ depth) d e
  have := @Nat.mul_le_mul_right 2 d e
  have : 2 ≤ x.num.toNat := by omega
  generalize x.num.toNat = p, 2 ^ depth = bound at *
  rcases d with _ | _ | d <;> rcases e with _ | _ | e <;> grind

theorem not_prime_of_factor {x : Rat} (d : Nat)
    (h : x.num < 2 ∨ (d ∣ x.num.toNat ∧ d ≠ 1 ∧ d ≠ x.num.toNat)) : ¬Prime x := by
  rintro ⟨p, rfl, two, divisors⟩
  simp only [Rat.num_natCast, Int.toNat_natCast] at h
  grind

/-- Splits an integer by its remainder, for claims about divisibility. -/
theorem by_remainder {P : Int → Prop} (m : Nat) (positive : 0 < m) (h : ∀ r : Nat, r < m → ∀ q : Int, P (m * q + r))
    (n : Int) : P n := by
  have := Int.emod_nonneg n (show (m : Int) ≠ 0 by omega)
  have := Int.emod_lt_of_pos n (show (0 : Int) < m by omega)
  have := h (n % m).toNat (by omega) (n / m)
  rwa [Int.toNat_of_nonneg ‹_›, Int.mul_ediv_add_emod] at this

end Hermes
