"""A benchmark's folder with invented images, and a server that answers each item as a real public run did."""

import base64
import io
import json

from fake_endpoint import completion
from PIL import Image


def picture(number):
    buffer = io.BytesIO()
    Image.new("RGB", (4, 4), (number % 256, number // 256, 0)).save(buffer, "PNG")
    return buffer.getvalue()


def replay_slake(public, folder, endpoint):
    """Lay out SLAKE's real list in the folder. The run's rows, which are in the list's order, are given back."""
    listed = json.loads(public("slake/test.json").read_bytes())
    run = json.loads(public("slake-qwen3vl-lora/results.json").read_bytes())
    images = {name: picture(number) for number, name in enumerate(dict.fromkeys(row["img_name"] for row in listed))}
    for name, content in images.items():
        (folder / "imgs" / name).parent.mkdir(parents=True)
        (folder / "imgs" / name).write_bytes(content)
    (folder / "test.json").write_text(json.dumps(listed))
    replies = {
        (base64.b64encode(images[item["img_name"]]).decode(), item["question"].strip()): row["response"]
        for item, row in zip(listed, run, strict=True)
    }

    def respond(request):
        image, text = request.body["messages"][0]["content"]
        return completion(replies[image["image_url"]["url"].partition(",")[2], text["text"].rpartition("\n")[0]])

    endpoint.respond = respond
    return [row | {"qid": str(item["qid"])} for item, row in zip(listed, run, strict=True)]
