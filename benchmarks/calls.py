"""How much of a server's capacity `predict` and a judge use, with 32 calls in flight and 200 ms for each."""

import json
import multiprocessing
import tempfile
import time
from pathlib import Path
from typing import Any

from fake_endpoint import serving

import medeval_lib as me
from medeval_lib.review.plain import aligned

IN_FLIGHT, LATENCY_S, CALLS = 32, 0.2, 3200


def serve(pipe: Any) -> None:
    """In a process of its own, so that the server takes no time from the client."""
    with serving(lambda _: time.sleep(LATENCY_S) or "<judge>0</judge>") as server:
        pipe.send(server.url)
        pipe.recv()


def main() -> None:
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    url = ours.recv()
    items = [{"id": i, "question": f"What is finding {i}?", "answer": "a nodule"} for i in range(CALLS)]
    rows = [["case", "seconds", "of the ideal", "target", ""]]
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "questions.json")
        manifest.write_text(json.dumps(items))
        model = me.Model("fake", base_url=url, concurrency=IN_FLIGHT, log=Path(folder, "log.jsonl"))
        cases = {
            "predict": lambda: me.predict(manifest, model, folder),
            "judge": lambda: me.score(
                me.read(Path(folder, "fake/questions/results.json")), "accuracy-judged", judge=model
            ),
        }
        for name, work in cases.items():
            start = time.perf_counter()
            work()
            seconds = time.perf_counter() - start
            share = CALLS / IN_FLIGHT * LATENCY_S / seconds
            rows.append(
                [
                    f"{name}, {CALLS:,} calls",
                    f"{seconds:.1f}",
                    f"{share:.1%}",
                    ">= 90%",
                    "met" if share >= 0.9 else "MISSED",
                ]
            )
    print("\n".join(["", *aligned(rows)]))


if __name__ == "__main__":
    main()
