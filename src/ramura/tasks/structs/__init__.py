"""CKY and inside-outside on arrays.

A sentence of n words has n(n+1)/2 spans (start, end) with start < end, ordered by start and then
by end. A batch's spans are packed into one flat array, sentence after sentence, with no padding.

A tree is any set of labelled spans of which no two cross. Its score is the sum of theirs, so a
span with no label adds 0.
"""
