"""The parts that the readers of entities, triples, events and fields share."""
