"""The bracket counts of one sentence, which ``score_sentences`` gives to ``on_sentence``."""

from ramura.tasks.constituency.metric import SentenceCounts as SentenceCounts
