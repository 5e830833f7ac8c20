"""The many spellings of each mathematical symbol, in plain text, Unicode and LaTeX."""

from hermes_agent.claims.words import word_set


def _spellings(table: dict[str, str]) -> dict[str, str]:
    return {spelling: symbol for symbol, spellings in table.items() for spelling in spellings.split()}


SYMBOLS = _spellings(
    {
        "+": "+",
        "-": "- − – ‐ ‑",
        "±": r"± \pm +/-",
        "*": r"* × · ⋅ ∙ ∗ ✕ \times \cdot \ast \*",
        "/": "/ ⁄ ∕",
        "÷": r"÷ \div",
        "^": "^",
        "_": "_",
        "=": "= == :=",
        "≈": r"≈ ≃ \approx \simeq ~=",
        "≠": r"≠ =/= \ne \neq \not=",
        "<": r"< \lt",
        ">": r"> \gt",
        "≤": r"≤ ⩽ ≦ <= \le \leq \leqslant",
        "≥": r"≥ ⩾ ≧ >= \ge \geq \geqslant",
        "≡": r"≡ \equiv",
        "≢": r"≢ \not\equiv",
        "∣": r"∣ \mid",
        "∤": r"∤ \nmid \not\mid",
        "⇒": r"⇒ ⟹ => ==> \Rightarrow \implies \Longrightarrow",
        "⇔": r"⇔ ⟺ <=> \iff \Leftrightarrow \Longleftrightarrow",
        "→": r"→ ⟶ -> --> \to \rightarrow \longrightarrow \mapsto",
        "(": "(",
        ")": ")",
        "[": "[",
        "]": "]",
        "{": "{",
        "}": "}",
        "|": r"| \vert \lvert \rvert",
        "⌊": r"⌊ \lfloor",
        "⌋": r"⌋ \rfloor",
        "⌈": r"⌈ \lceil",
        "⌉": r"⌉ \rceil",
        "!": "!",
        "%": r"% \%",
        "°": r"° º \degree ^\circ ^{\circ}",
        "'": r"' ′ ’ ^\prime ^{\prime}",
        "''": "'' ″",
        "…": r"… ⋯ ... \ldots \cdots \dots \dotsb \dotsc",
        ",": ",",
        ":": ":",
        ";": "; —",
        ".": ". 。",
        "?": "?",
        "π": r"π \pi",
        "√": r"√ \sqrt",
        "∛": "∛",
        "frac": r"\frac \dfrac \tfrac \cfrac",
        "binom": r"\binom \dbinom \tbinom",
        "\\choose": r"\choose",
        "overline": r"\overline \bar",
        "sum": r"∑ Σ \sum",
        "product": r"∏ \prod",
        "integral": r"∫ \int",
        "mod": r"\mod \bmod",
        "pmod": r"\pmod",
        "⋆": r"⋆ ★ \star",
        "⊕": r"⊕ \oplus",
        "⊗": r"⊗ \otimes",
        "⋄": r"⋄ ◇ \diamond \Diamond \diamondsuit",
        "♠": r"♠ \spadesuit",
        "♣": r"♣ \clubsuit",
        "♡": r"♡ \heartsuit",
        "∇": r"∇ \nabla",
        "@": "@",
    }
)
CUSTOM_OPERATORS = frozenset("⋆⊕⊗⋄♠♣♡∇@")

FUNCTIONS = word_set("sqrt cbrt abs floor ceil gcd gcf hcf lcm max min log ln sin cos tan cot sec csc")

GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon varepsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi varphi "
        "chi psi omega Gamma Delta Theta Lambda Phi Omega ell".split(),
        "αβγδεεζηθκλμνξρστφφχψωΓΔΘΛΦΩℓ",
        strict=True,
    )
)

# Commands that change only the look of what follows.
LAYOUT = word_set(
    "left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr displaystyle textstyle limits nonumber notag"
)
COMMAND_WORDS = {"therefore": "therefore", "because": "because", "checkmark": "correct", "lor": "or", "land": "and"}
CURRENCIES = {"$": "dollar", r"\$": "dollar", "€": "euro", "£": "sterling", "¥": "yen", "₹": "rupee"}
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0123456789+-n")
SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉ₙ", "0123456789n")
