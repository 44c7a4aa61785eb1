"""SmolLM2's safetensors as a GGUF file, so that llama.cpp and Ollama can serve the model that the hub has."""

import json

import gguf
import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
import numpy as np
from safetensors.numpy import load_file


def convert(folder, target):
    config, vocabulary, chat = (
        json.loads((folder / name).read_text()) for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_vocabulary(writer, vocabulary, config)
    writer.add_chat_template(chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in load_file(folder / "model.safetensors").items():
        tensor = stored.astype(np.float32)
        if "q_proj" in name or "k_proj" in name:
            tensor = _interleaved(tensor, config["hidden_size"] // config["num_attention_heads"])
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer, config):
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    for add, key in {
        writer.add_context_length: "max_position_embeddings",
        writer.add_embedding_length: "hidden_size",
        writer.add_feed_forward_length: "intermediate_size",
        writer.add_block_count: "num_hidden_layers",
        writer.add_head_count: "num_attention_heads",
        writer.add_head_count_kv: "num_key_value_heads",
        writer.add_layer_norm_rms_eps: "rms_norm_eps",
        writer.add_rope_freq_base: "rope_theta",
    }.items():
        add(config[key])


def _add_vocabulary(writer, vocabulary, config):
    numbers = vocabulary["model"]["vocab"]
    special = {token["content"] for token in vocabulary["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in vocabulary["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _interleaved(weights, head_size):
    """The hub pairs row i of a head with row i + half for rotation; llama.cpp pairs neighbours."""
    order = np.arange(head_size).reshape(2, -1).T.ravel()
    return weights.reshape(-1, head_size, weights.shape[1])[:, order].reshape(weights.shape)
