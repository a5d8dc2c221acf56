"""The lists of wrong sentences that a page links to, packed into the page.

Drawings of a thousand sentences take tens of megabytes as markup. They are stored once each,
compressed, and the page's script unpacks them when a link is first followed.
"""

import base64
import gzip
import json
from collections.abc import Callable, Sequence

from ramura.analysis.mistakes import Mistake
from ramura.analysis.reports.blocks import LinkedTable
from ramura.analysis.reports.cards import Card
from ramura.analysis.reports.links import Link
from ramura.analysis.reports.wrong_sentences import WrongSentences
from ramura.support.results import Table, show


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class Archive:
    def __init__(self) -> None:
        self._lists: dict[tuple[WrongSentences, Link], int] = {}

    def address(self, wrong: WrongSentences | None, link: Link | None) -> str | None:
        """Register a link and return its ``href``, or ``None`` if it has no sentences."""
        if wrong is None or link is None or not wrong.count(link):
            return None
        return f"#wrong-{self._lists.setdefault((wrong, link), len(self._lists))}"

    def addresses(self, wrong: WrongSentences | None, table: Table) -> list[str | None]:
        """One for each row."""
        links = table.links if isinstance(table, LinkedTable) else ()
        return [self.address(wrong, link) for link in links or [None] * len(table.rows)]

    def packed(self, as_html: Callable[[Card, Sequence[Mistake]], str]) -> str:
        """Every registered list and its cards, as gzipped JSON in base 64."""
        cards: dict[Card, int] = {}
        lists = []
        for wrong, link in self._lists:
            entries = [
                (cards.setdefault(card, len(cards)), [card.mistakes.index(one) for one in mistakes])
                for card, mistakes in wrong.entries(link)
            ]
            total = wrong.count(link)
            summary = f"{counted(total, 'sentence')}, shortest first."
            if len(entries) < total:
                summary += f" To stay small, this page holds the shortest {len(entries):,}."
            lists.append({"title": show(link.title), "summary": summary, "entries": entries})
        markup = [as_html(card, card.mistakes).strip() for card in cards]
        text = json.dumps({"lists": lists, "cards": markup}, ensure_ascii=False)
        return base64.b64encode(gzip.compress(text.encode(errors="replace"), 6, mtime=0)).decode()
