"""Generated variations of the training text, with what treebanks hold too little of.

They use only the treebank's own words and letters, so they suit any language with capitals.
"""

from collections.abc import Callable, Iterator, Sequence
from random import Random

from ramura.data.text.spacing import Token

Tokens = list[Token]

_FINAL = (".", "!", "?", "…", "...")
_QUOTES = [tuple(pair) for pair in ("“”", '""', "«»", "()", "‘’", "''")]
_EMOTICONS = (":)", ":))", ":(", ":D", "=))", ";)", "<3", "^^", "😀", "👍")
# The share of the runs of sentences that are typed without capitals, and the length of a run.
_LOWER_SHARE, _RUN = 0.06, 4


class Variations:
    def __init__(self, sentences: Sequence[Tokens], random: Random) -> None:
        self._sentences, self._random = sentences, random
        words = [token.text for one in sentences for token in one if token.text[0].isalpha()]
        self._words = words or ["x"]
        self._names = [one[at].text for one in sentences for at in _names_in(one)] or ["X"]
        self._changes: list[tuple[float, Callable[[Tokens], Tokens]]] = [
            (0.15, self._title),
            (0.1, self._initials),
            (0.25, self._odd_word),
            (0.15, self._foreign_name),
            (0.4, self._odd_ending),
            (0.07, self._odd_opening),
            (0.1, self._quotation),
            (0.03, self._list_number),
            (0.1, self._wrapped_line),
            (0.06, self._heading),
        ]

    def sentences(self, count: int) -> Iterator[Tokens]:
        """A token that ends in a line break has no space after it."""
        random, lower = self._random, False
        for number in range(count):
            tokens = list(random.choice(self._sentences))
            if number % _RUN == 0:
                lower = random.random() < _LOWER_SHARE
            if lower:
                yield [token._replace(text=token.text.lower()) for token in tokens]
                continue
            for share, change in self._changes:
                if random.random() < share:
                    tokens = change(tokens)
            yield tokens

    def _capitals(self, least: int, most: int) -> str:
        count = self._random.randint(least, most)
        return "".join(self._random.choice(self._words)[0] for _ in range(count)).upper()

    def _made_up_name(self) -> str:
        first, second = (self._random.choice(self._words).split()[0] for _ in range(2))
        return (first[:3] + second[-4:]).capitalize()

    def _name(self) -> str:
        return (
            self._random.choice(self._names)
            if self._random.random() < 0.7
            else self._made_up_name()
        )

    def _inserted(self, tokens: Tokens, *texts: str) -> Tokens:
        """The texts as words in place of a name, or between two words if there is none."""
        if names := _names_in(tokens):
            at = self._random.choice(names)
            new = [*map(Token, texts[:-1]), Token(texts[-1], space=tokens[at].space)]
            return [*tokens[:at], *new, *tokens[at + 1 :]]
        places = [0, *(at for at in range(1, len(tokens)) if tokens[at - 1].space)]
        at = self._random.choice(places)
        return [*tokens[:at], *map(Token, texts), *tokens[at:]] if at else tokens

    def _abbreviation(self) -> str:
        word = self._random.choice(self._words).split()[0].strip(".") or "x"
        cut = (word[0] + word[-1], word[:2], word[0] + self._capitals(1, 2))
        return (
            self._random.choice([self._capitals(2, 3), self._random.choice(cut).capitalize()]) + "."
        )

    def _title(self, tokens: Tokens) -> Tokens:
        titles = [self._abbreviation() for _ in range(self._random.choice([1, 1, 1, 2]))]
        if self._random.random() < 0.15:
            return [
                *map(Token, titles),
                Token(self._random.choice(self._names)),
                *_uncapitalized(tokens),
            ]
        return self._inserted(tokens, *titles, self._random.choice(self._names))

    def _initials(self, tokens: Tokens) -> Tokens:
        initial, other, name = self._capitals(1, 1) + ".", self._capitals(1, 1) + ".", self._name()
        forms = (
            [name, initial],
            [initial, name],
            [initial, other, name],
            [self._name(), initial, name],
        )
        return self._inserted(tokens, *self._random.choice(forms))

    def _odd(self) -> str:
        number, word = self._random.randint, self._random.choice(self._words).split()[0].lower()
        day, year = f"{number(1, 28)}/{number(1, 12)}", number(1000, 2030)
        codes = (
            f"{day}/{year}",
            f"{number(1, 999)}/{year}/{self._capitals(2, 4)}",
            f"{year}",
            f"{number(1, 30)}",
        )
        return self._random.choice(
            [*codes, f"#{word}", self._random.choice(_EMOTICONS), "www.a.org"]
        )

    def _odd_word(self, tokens: Tokens) -> Tokens:
        return self._inserted(tokens, self._odd())

    def _foreign_name(self, tokens: Tokens) -> Tokens:
        first, second = self._made_up_name(), self._made_up_name()
        return self._inserted(tokens, self._random.choice([first, f"{first}-{second}"]))

    def _odd_ending(self, tokens: Tokens) -> Tokens:
        """An acronym, a name or a number before the full stop, which still ends the sentence."""
        if len(tokens) < 3 or tokens[-1].text != ".":
            return tokens
        endings = (
            self._capitals(1, 4),
            self._capitals(2, 5),
            self._name(),
            self._name(),
            self._odd(),
        )
        letters = self._capitals(1, 2).lower()
        unit = self._random.choice([f"{self._random.randint(1, 30)}", letters, f"{letters}/h"])
        numeral = "".join(self._random.choices("IVX", k=self._random.randint(1, 3)))
        last = Token(self._random.choice([*endings, unit, numeral]), space=False)
        aside = [Token("(", space=False), last, Token(")", space=False)]
        added = aside if self._random.random() < 0.2 else [last]
        return [*tokens[:-2], tokens[-2]._replace(space=True), *added, tokens[-1]]

    def _odd_opening(self, tokens: Tokens) -> Tokens:
        first = self._random.choice([self._name(), self._made_up_name(), self._capitals(2, 4)])
        return [Token(first), *_uncapitalized(tokens)]

    def _quotation(self, tokens: Tokens) -> Tokens:
        """The closing quote comes after the full stop, or just before it."""
        if len(tokens) < 3 or tokens[-1].text not in _FINAL:
            return tokens
        opening, closing = self._random.choice(_QUOTES)
        at = self._random.choice(
            [0, *(n for n in range(1, len(tokens) - 1) if tokens[n - 1].space)]
        )
        before, inside, stop = tokens[:at], tokens[at:-1], tokens[-1].text
        if before and before[-1].text[-1].isalpha() and self._random.random() < 0.5:
            before = [*before[:-1], before[-1]._replace(space=False), Token(":")]
            inside[0] = inside[0]._replace(text=inside[0].text[0].upper() + inside[0].text[1:])
        first, last = [stop, closing] if self._random.random() < 0.6 else [closing, stop]
        inside[-1] = inside[-1]._replace(space=False)
        return [
            *before,
            Token(opening, space=False),
            *inside,
            Token(first, space=False),
            Token(last),
        ]

    def _list_number(self, tokens: Tokens) -> Tokens:
        return [Token(f"{self._random.randint(1, 12)}{self._random.choice('..)')}"), *tokens]

    def _wrapped_line(self, tokens: Tokens) -> Tokens:
        places = [at - 1 for at in _names_in(tokens) if tokens[at - 1].space]
        if places:
            at = self._random.choice(places)
            tokens[at] = tokens[at]._replace(text=tokens[at].text + "\n", space=False)
        return tokens

    def _heading(self, tokens: Tokens) -> Tokens:
        if len(tokens) < 3 or tokens[-1].text != ".":
            return tokens
        return [*tokens[:-2], tokens[-2]._replace(text=tokens[-2].text + "\n", space=False)]


def _names_in(tokens: Tokens) -> list[int]:
    """The places of capitalised words that follow another word."""
    return [
        at
        for at in range(1, len(tokens))
        if tokens[at].text[0].isupper()
        and tokens[at - 1].text[-1].isalnum()
        and tokens[at].words == 1
    ]


def _uncapitalized(tokens: Tokens) -> Tokens:
    return [tokens[0]._replace(text=tokens[0].text.lower()), *tokens[1:]]


def typeset(tokens: Sequence[Token]) -> Iterator[Token]:
    """With the curly quotes and the ellipsis that word processors put in."""
    for index, token in enumerate(tokens):
        if token.text == '"':
            opens = not token.space and (index == 0 or tokens[index - 1].space)
            yield token._replace(text="“" if opens else "”")
        else:
            yield token._replace(text="…") if token.text == "..." else token
