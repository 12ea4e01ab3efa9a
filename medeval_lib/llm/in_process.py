"""A model in this process: a transformers model, or a user's function."""

import io
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from medeval_lib.basics.wording import shorten
from medeval_lib.llm import hub
from medeval_lib.llm.chat import CUT_OFF, EMPTY, FAILED, LIMIT_REACHED, Message, Picture, Reply, Stopped

Function = Callable[[list[dict[str, Any]]], str]


def as_chat(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The layout of transformers' chat templates, with Pillow images."""
    return [{"role": message.role, "content": list(map(_chat_part, message.parts))} for message in messages]


def _chat_part(part: str | Picture) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    from PIL import Image

    return {"type": "image", "image": Image.open(io.BytesIO(part.data)).convert("RGB")}


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {shorten(' '.join(str(error).split()), 200)}"


def call_function(function: Function, messages: Sequence[Message]) -> Reply:
    try:
        text = function(as_chat(messages))
    except Exception as error:
        return Reply("", FAILED, _cause(error))
    return Reply(text) if isinstance(text, str) else Reply("", FAILED, f"it returned {type(text).__name__}, not text")


@cache
def _load(name: str) -> tuple[Any, Any, bool]:
    """The model, its processor or tokeniser, and whether it takes images."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise Stopped("An `hf:` model needs torch and transformers. Run `make hf`, or `pip install '.[hf]'`.")
    is_folder = Path(name).is_dir()
    obstacle = None if is_folder else _obstacle(name)
    cached_only = is_folder or obstacle is not None
    try:
        with hub.shut_out() if cached_only else nullcontext():
            model, processor, sees = _pretrained(name)
    except Exception as error:
        if obstacle and obstacle.status is None:
            remedy = f"If it has no local copy, note that {obstacle}. {obstacle.remedy}, or name its folder."
        else:
            remedy = (
                "Check the name and the connection. For a gated model, accept its terms and run `hf auth login`. "
                "Serve a model that needs its own code, and use --base-url."
            )
        cause = obstacle if obstacle and obstacle.status else _cause(error)
        raise Stopped(f"{name} could not be loaded ({cause}). {remedy}") from None
    if not getattr(processor, "chat_template", None):
        raise Stopped(f"{name} has no chat template. Use its instruction-tuned version.")
    if hasattr(getattr(processor, "image_processor", None), "do_image_splitting"):
        processor.image_processor.do_image_splitting = False  # it would turn each image into up to 17
    return model.eval(), processor, sees


def _obstacle(name: str) -> hub.HubError | None:
    """Why the hub will not serve this model, so that only a cached copy can."""
    try:
        hub.look_up(name)
    except hub.HubError as error:
        return error
    return None


def _pretrained(name: str) -> tuple[Any, Any, bool]:
    import torch
    import transformers
    from transformers.models.auto import modeling_auto

    transformers.logging.set_verbosity_error()
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    sees = config.model_type in modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
    if sees:
        model_kind, processor_kind = transformers.AutoModelForImageTextToText, transformers.AutoProcessor
    else:
        model_kind, processor_kind = transformers.AutoModelForCausalLM, transformers.AutoTokenizer
    if torch.cuda.is_available():
        device, dtype = "cuda", "auto"
    else:
        device, dtype = "cpu", torch.float32  # most processors are several times slower in half precision
    model = model_kind.from_pretrained(name, dtype=dtype, trust_remote_code=False).to(device)
    return model, processor_kind.from_pretrained(name, trust_remote_code=False), sees


def generate(name: str, messages: Sequence[Message], max_tokens: int, temperature: float) -> Reply:
    model, processor, sees = _load(name)
    import torch

    chat = as_chat(messages)
    if not sees:
        if any(part["type"] == "image" for turn in chat for part in turn["content"]):
            raise Stopped(f"{name} takes no images, and these items have some. Use a vision-language model.")
        chat = [turn | {"content": "\n".join(part["text"] for part in turn["content"])} for turn in chat]
    sampling = {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
    try:
        inputs = processor.apply_chat_template(
            chat, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        ).to(model.device)
        inputs = {key: value.to(model.dtype) if value.is_floating_point() else value for key, value in inputs.items()}
        torch.manual_seed(0)
        with torch.inference_mode():
            tokens = model.generate(**inputs, max_new_tokens=max_tokens, **sampling)[0, inputs["input_ids"].shape[1] :]
    except Exception as error:
        return Reply("", FAILED, _cause(error))
    text = processor.decode(tokens, skip_special_tokens=True).strip()
    ends = model.generation_config.eos_token_id
    finished = len(tokens) < max_tokens or int(tokens[-1]) in (ends if isinstance(ends, list) else [ends])
    if not finished:
        return Reply(text, CUT_OFF, LIMIT_REACHED)
    return Reply(text) if text else Reply("", FAILED, EMPTY)
