"""The least that each job can take, each in a process of its own: baselines.py NAME ARGUMENTS..."""

import json
import sys
import time
from pathlib import Path


def lines_in(*folders):
    for folder in folders:
        for path in sorted(Path(folder).rglob("*_test.jsonl")):
            with path.open(encoding="utf-8") as file:
                yield from file


def json_pass(*folders):
    for line in lines_in(*folders):
        json.loads(line)


def bare_loop(suite, url, at_once):
    import asyncio

    import aiohttp

    prompts, replies = (json.loads(line)["question"] for line in lines_in(suite)), []

    async def work(session):
        for prompt in prompts:
            body = {"model": "stub", "messages": [{"role": "user", "content": prompt}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                replies.append((await response.json())["choices"][0]["message"]["content"])

    async def main():
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(work(session) for _ in range(int(at_once))))

    asyncio.run(main())


def rouge_chinese(pairs_file):
    """Prints the seconds for one pair, given its tokens, and the scores."""
    from rouge_chinese import Rouge

    sys.setrecursionlimit(100_000)
    rouge, pairs = Rouge(metrics=["rouge-l"]), json.loads(Path(pairs_file).read_text("utf-8"))
    started = time.process_time()
    scores = [rouge.get_scores(" ".join(reply), " ".join(gold))[0]["rouge-l"]["f"] for reply, gold in pairs]
    print(json.dumps([(time.process_time() - started) / len(pairs), scores]))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
