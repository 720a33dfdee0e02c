"""The parts of the sections reader: where a report's headings are, and which sections say nothing."""
