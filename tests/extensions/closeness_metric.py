"""A metric that medbench does not have: the smaller of two numbers, as a share of the larger."""

from medbench.metrics.base import Metric


class Closeness(Metric):
    id = "closeness"

    def statistics(self, row, grades):
        numbers = [float(number) for number in (*row.read, *row.gold)]
        return min(numbers) / max(numbers) if row.read else 0, 1
