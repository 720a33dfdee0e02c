"""Text to a typed answer. Pure, and blind to the gold.

`kinds` picks a reader: `options`, `labels`, `departments`, `terms`, `entities`, `triples`, `events`,
`fields`, `prognosis`, `faults` or `sections`. Each returns a `reading`.

- `names/` serves labels, departments and terms.
- `structured/` serves entities, triples, events and fields.
- `report/` serves sections.
- `asides/`, `reasoning` and `residue` find what is not the answer.
- `tokens` and `refusals` serve open answers.
- `markup`, `literals` and `folding` take off layout, parse JSON and Python, and make spellings equal.
- `patterns` puts off compiling what a run may not need.
"""
