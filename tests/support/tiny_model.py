"""A real ONNX model and tokenizer, small enough to build in a test. Words of one group mean the same."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

GROUPS = ("car automobile vehicle", "fast quick rapid", "database postgres", "tabs")


def write_tiny_model(folder, groups=GROUPS):
    words = {word: number for number, group in enumerate(groups) for word in group.split()}
    table = np.vstack([np.zeros(len(groups)), np.eye(len(groups))[list(words.values())]]).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    folder.mkdir(exist_ok=True)
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]),
        folder / "model.onnx",
    )
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: number for number, word in enumerate(["[UNK]", *words])},
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
