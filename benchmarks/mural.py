"""Draws memories as a mural, and prints its token cost beside that of the same captions as text.

    python -m benchmarks.mural NOTES... [--output FILE] [--tokenizer tokenizer.json]

NOTES are Markdown files or folders: each list item or paragraph of 40 to 600 characters counts as a memory, with
its mechanical caption. A picture costs ceil(width / 28) x ceil(height / 28) tokens. Text is estimated at 3 and at 4
bytes a token, and counted exactly with --tokenizer, which needs the `tokenizers` package.
"""

import argparse
from pathlib import Path

from dreamhooks._core.memory import memory_id
from dreamhooks._reports.mural import Caption, compose, draw
from dreamhooks._tasks.memories.captions import mechanical_caption
from dreamhooks._text.markdown import blocks, without_marker


def read_memories(paths):
    files = [file for path in paths for file in (sorted(path.rglob("*.md")) if path.is_dir() else [path])]
    texts = (
        without_marker(block.text).replace("**", "")
        for file in files
        for block in blocks(file.read_text(encoding="utf-8"))
        if block.form in ("item", "paragraph")
    )
    return list(dict.fromkeys(text for text in texts if 40 <= len(text) <= 600))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("notes", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, help="save the largest picture here")
    parser.add_argument("--tokenizer", help="a tokenizer.json")
    args = parser.parse_args()
    captions = [Caption(memory_id(text), mechanical_caption(text)) for text in read_memories(args.notes)]
    drawn = compose(captions).drawn
    if not drawn:
        parser.error("these files hold nothing that can be drawn")
    print(
        f"{len(captions)} memories, {sum(not compose([caption]).drawn for caption in captions)} outside the font"
    )
    print("captions  pixels     picture  text at 3 B  text at 4 B  tokenizer")
    for count in sorted({min(size, len(drawn)) for size in (5, 20, 80, len(drawn))}):
        picture, text = draw(drawn[:count]), "\n".join(caption.line for caption in drawn[:count])
        size, counted = len(text.encode()), "-"
        if args.tokenizer:
            from tokenizers import Tokenizer

            counted = len(Tokenizer.from_file(args.tokenizer).compile().encode(text).ids)
        pixels = f"{picture.width}x{picture.height}"
        print(f"{count:4}  {pixels:9}  {picture.tokens:7}  {size // 3:11}  {size // 4:11}  {counted:>9}")
    if args.output:
        args.output.write_bytes(picture.png)


if __name__ == "__main__":
    main()
