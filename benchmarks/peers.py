"""The original tools, called as their users call them. As a script, it scores a JSON Lines file."""

import json
import sys
from pathlib import Path


def coco_scores(predictions: list[str], references: list[str]) -> list[float]:
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    sides = [{index: [text] for index, text in enumerate(texts)} for texts in (references, predictions)]
    bleu, _ = Bleu(4).compute_score(*sides, verbose=0)
    return [*bleu, float(Rouge().compute_score(*sides)[0]), float(Cider().compute_score(*sides)[0])]


def rouge_package(predictions: list[str], references: list[str]) -> list[float]:
    from rouge import Rouge

    lowered = ([text.lower() for text in texts] for texts in (predictions, references))
    return [Rouge(["rouge-l"]).get_scores(*lowered, avg=True)["rouge-l"]["f"]]


if __name__ == "__main__":
    rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    print(json.dumps(coco_scores([row["prediction"] for row in rows], [row["reference"] for row in rows])))
