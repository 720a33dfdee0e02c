"""Run, pack and score MedBench, the Chinese medical benchmark for language models."""
