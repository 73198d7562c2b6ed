"""What the tutor teaches. No hint, idea or worked example holds the answer to its problem."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Problem:
    concept: str
    question: str
    answer: Fraction
    hint: str
    solution: str
    mistakes: dict[Fraction, str]
    """The wrong answers that give a misconception away."""


@dataclass(frozen=True)
class Concept:
    idea: str
    example: str


CONCEPTS = {
    "order of operations": Concept(
        "Brackets come first, then multiplying and dividing, then adding and subtracting.",
        "For 1 + 2 x 3, multiply first: 2 x 3 = 6. Then add: 1 + 6 = 7.",
    ),
    "adding fractions": Concept(
        "Rewrite the fractions with the same denominator, then add only the numerators.",
        "For 1/5 + 1/10, rewrite 1/5 as 2/10. Then 2/10 + 1/10 = 3/10.",
    ),
    "percentages": Concept(
        "A percentage counts hundredths of an amount. Find that part before you use it.",
        "For 10% off $70, find the part: 70 x 10/100 = 7. Then take it off: 70 - 7 = 63.",
    ),
    "equations": Concept(
        "Undo each operation with its opposite, on both sides, starting with the last.",
        "For 5x + 1 = 16, subtract 1 to get 5x = 15. Then divide by 5 to get x = 3.",
    ),
}

_LEFT_TO_RIGHT = "works from left to right, whatever the operations"
_ADDS_ACROSS = "adds the denominators as well as the numerators"
_AS_AMOUNT = "treats a percentage as a plain amount"
_STOPS_AT_PART = "finds the part and does not use it"
_SAME_OPERATION = "repeats an operation instead of undoing it"

PROBLEMS = {
    "order-1": Problem(
        "order of operations",
        "What is 4 + 3 x 5?",
        Fraction(19),
        "Look for the multiplication before you add anything.",
        "3 x 5 = 15, and 4 + 15 = 19.",
        {Fraction(35): _LEFT_TO_RIGHT},
    ),
    "order-2": Problem(
        "order of operations",
        "What is 20 - 8 / 4?",
        Fraction(18),
        "Do the division before the subtraction.",
        "8 / 4 = 2, and 20 - 2 = 18.",
        {Fraction(3): _LEFT_TO_RIGHT},
    ),
    "order-3": Problem(
        "order of operations",
        "What is 6 + 4 x (7 - 2)?",
        Fraction(26),
        "Start inside the brackets, and leave the addition until last.",
        "7 - 2 = 5, then 4 x 5 = 20, and 6 + 20 = 26.",
        {Fraction(50): _LEFT_TO_RIGHT, Fraction(32): "ignores brackets"},
    ),
    "fractions-1": Problem(
        "adding fractions",
        "What is 1/2 + 1/4?",
        Fraction(3, 4),
        "Write the first fraction in quarters.",
        "1/2 = 2/4, and 2/4 + 1/4 = 3/4.",
        {Fraction(2, 6): _ADDS_ACROSS},
    ),
    "fractions-2": Problem(
        "adding fractions",
        "What is 1/2 + 1/3?",
        Fraction(5, 6),
        "Find a number that both denominators divide into.",
        "1/2 = 3/6 and 1/3 = 2/6, and 3/6 + 2/6 = 5/6.",
        {Fraction(2, 5): _ADDS_ACROSS},
    ),
    "fractions-3": Problem(
        "adding fractions",
        "You walk 3/8 of a mile, then 1/4 of a mile. What fraction of a mile is that in all?",
        Fraction(5, 8),
        "Write the second distance in eighths.",
        "1/4 = 2/8, and 3/8 + 2/8 = 5/8.",
        {Fraction(4, 12): _ADDS_ACROSS},
    ),
    "percent-1": Problem(
        "percentages",
        "What is 20% of 60?",
        Fraction(12),
        "Find 10% first.",
        "10% of 60 is 6, so 20% is 12.",
        {Fraction(40): _AS_AMOUNT},
    ),
    "percent-2": Problem(
        "percentages",
        "A $40 coat has 25% off. How many dollars does it cost now?",
        Fraction(30),
        "Work out how many dollars the discount is.",
        "25% of 40 is 10, and 40 - 10 = 30.",
        {Fraction(15): _AS_AMOUNT, Fraction(10): _STOPS_AT_PART},
    ),
    "percent-3": Problem(
        "percentages",
        "A rent of $1,200 rises by 5%. How many dollars is it now?",
        Fraction(1260),
        "Work out how many dollars the rise is.",
        "5% of 1,200 is 60, and 1,200 + 60 = 1,260.",
        {Fraction(1205): _AS_AMOUNT, Fraction(60): _STOPS_AT_PART},
    ),
    "equations-1": Problem(
        "equations",
        "If x + 9 = 23, what is x?",
        Fraction(14),
        "Think of what undoes adding 9.",
        "Subtract 9 from both sides: x = 14.",
        {Fraction(32): _SAME_OPERATION},
    ),
    "equations-2": Problem(
        "equations",
        "If 2x + 6 = 28, what is x?",
        Fraction(11),
        "Get 2x on its own first.",
        "Subtract 6 to get 2x = 22, then divide by 2: x = 11.",
        {Fraction(17): _SAME_OPERATION, Fraction(44): _SAME_OPERATION},
    ),
    "equations-3": Problem(
        "equations",
        "If 3x - 12 = 27, what is x?",
        Fraction(13),
        "Think of what undoes subtracting 12.",
        "Add 12 to get 3x = 39, then divide by 3: x = 13.",
        {Fraction(5): _SAME_OPERATION},
    ),
}
