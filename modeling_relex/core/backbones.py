"""Stock backbones and their tokenizers: opening them without foreign code, and what they can take."""

import hashlib
import re
from typing import Any

from torch import nn
from transformers import CONFIG_MAPPING, AutoConfig, AutoModel, AutoTokenizer, PreTrainedConfig, PreTrainedModel
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from .document import RelexError

_IMPLEMENTATION = re.compile(r"_?(?:attn|experts)_implementation(?:_internal)?")


def stored_config(name: Any, **location: Any) -> dict[str, Any]:
    """The content of a config.json, or {}, without the settings for which transformers would fetch and run code."""

    def stock(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if node.get("quantization_config"):
            raise RelexError(f"{name} is quantized, which needs code from elsewhere. Use its unquantized weights.")
        return {
            key: stock(value)
            for key, value in node.items()
            if not _IMPLEMENTATION.fullmatch(key) or value in ("eager", "sdpa")  # any other may be a Hub kernel
        }

    return stock(PreTrainedConfig.get_config_dict(name, **location)[0])


def pretrained_backbone(name: Any) -> PreTrainedModel:
    """A backbone with its weights, by Hub name or folder."""
    stored = stored_config(name)
    if "custom_pipelines" in stored and "backbone_config" in stored:
        raise RelexError(f"{name} is a trained model. To continue from it, use --from-model.")
    if "model_type" not in stored:
        raise RelexError(f"The backbone {name} has no config.json that names its model_type.")
    own_code = " It needs its own code, which is never run." if "auto_map" in stored else ""
    if stored["model_type"] not in CONFIG_MAPPING:
        raise RelexError(
            f"The backbone {name} is a {stored['model_type']} model, which this release of transformers does not know."
            f"{own_code} Choose another backbone."
        )
    backbone, report = AutoModel.from_pretrained(
        name,
        config=AutoConfig.for_model(**stored),
        trust_remote_code=False,
        use_kernels=False,  # the default of newer releases downloads them
        output_loading_info=True,
    )
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise RelexError(f"The backbone {name} has no weights for {min(missing)}.{own_code} Choose another backbone.")
    return backbone


def keep_layers(encoder: Any, layers: int) -> Any:
    """The encoder, after removing all but so many of its lowest layers."""
    config = encoder.config
    depth = config.num_hidden_layers
    for stack in [each for each in encoder.modules() if isinstance(each, nn.ModuleList) and len(each) == depth]:
        del stack[layers:]
    for key, value in config.to_dict().items():
        if isinstance(value, list) and len(value) == depth and key != "architectures":  # a value for each layer
            setattr(config, key, value[:layers])
    config.num_hidden_layers = layers
    return encoder


def empty_backbone(config: Any) -> PreTrainedModel:
    """A backbone for a checkpoint's weights."""
    return AutoModel.from_config(config, trust_remote_code=False)


def pretrained_tokenizer(name: Any) -> Any:
    """A backbone's tokenizer. If its files do not say whether it lowers the case, its vocabulary decides."""
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) < len(tokenizer.all_special_ids) + 4:  # transformers makes up such a one if it finds no files
        raise RelexError(
            f"The backbone {name} has no tokenizer files, so every word would be unknown. Save its tokenizer there too."
        )
    if getattr(tokenizer, "do_lower_case", False) and "do_lower_case" not in get_tokenizer_config(name):
        pieces = [piece for piece in tokenizer.get_vocab() if not piece.startswith(("[", "<"))]
        if 200 * sum(piece != piece.lower() for piece in pieces) > len(pieces):
            return AutoTokenizer.from_pretrained(name, trust_remote_code=False, do_lower_case=False)
    return tokenizer


def check_fit(backbone: PreTrainedModel, processor: Any) -> None:
    """Refuse a processor whose tokens or windows the backbone cannot take."""
    check_tokens(backbone, processor)
    if remark := unused_embeddings(backbone, processor.tokenizer):
        raise RelexError(
            f"{remark} Use the backbone's own tokenizer. If this is it, call resize_token_embeddings on the backbone."
        )
    if (limit := longest_input(backbone)) is not None and processor.max_length > limit:
        raise RelexError(f"max_length is {processor.max_length}, but this backbone takes {limit} tokens at most.")


def check_tokens(backbone: PreTrainedModel, processor: Any) -> None:
    """Refuse a tokenizer that gives tokens without an embedding. Special ones that no window holds need none."""
    tokenizer, rows = processor.tokenizer, backbone.get_input_embeddings().num_embeddings
    unused = {number for number, token in tokenizer.added_tokens_decoder.items() if token.special}
    unused -= {*processor.aligner.prefix, *processor.aligner.suffix, tokenizer.pad_token_id, tokenizer.unk_token_id}
    if not unused.issuperset(range(rows, len(tokenizer))):
        raise RelexError(
            f"The tokenizer has {len(tokenizer)} tokens, but the backbone has embeddings for only {rows}. "
            "Use the tokenizer that belongs to these weights."
        )


def unused_embeddings(backbone: PreTrainedModel, tokenizer: Any) -> str | None:
    """A remark if far more embeddings lack a token than those with which backbones round up their table."""
    tokens, rows = len(tokenizer), backbone.get_input_embeddings().num_embeddings
    if rows - tokens <= max(1024, rows // 5):
        return None
    return f"The tokenizer has only {tokens} tokens for {rows} embeddings, so it seems to belong to another model."


def vocabulary_digest(backbone: PreTrainedModel, tokenizer: Any) -> str:
    """Tells one vocabulary from another by a sample of its first half, which added tokens leave alone."""
    half = backbone.get_input_embeddings().num_embeddings // 2
    sample = [tokenizer.backend_tokenizer.id_to_token(number) or "" for number in range(0, half, half // 1000 + 1)]
    return hashlib.sha256("\n".join(sample).encode()).hexdigest()[:16]


def longest_input(backbone: PreTrainedModel) -> int | None:
    """The most tokens that the backbone takes, or None if it has no limit."""
    limit = getattr(backbone.config, "max_position_embeddings", None)
    if limit is None or limit < 0:
        return None
    table = getattr(getattr(backbone, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:  # RoBERTa and its kin count on from there
        limit -= padding + 1
    block = getattr(backbone.config, "attention_window", 1)  # Longformer pads its input to a multiple of this
    return limit - limit % (max(block) if isinstance(block, list) else block)
