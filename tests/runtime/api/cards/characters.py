"""A Character Card, and the files in which tools save one."""

import base64
import io
import json
import zipfile
import zlib

import png

V1 = {
    "name": "Mira",
    "description": "{{char}} keeps the lighthouse.",
    "personality": "Dry, and fond of <USER>.",
    "scenario": "{{User}} is stranded.",
    "first_mes": "Come in, {{user}}.",
    "mes_example": "<START>\n{{user}}: Cold?\n<BOT>: 冷。",
}
ENTRIES = [
    {"keys": ["lamp"], "content": "{{char}}'s lamp burns whale oil.", "insertion_order": 2},
    {"keys": [], "content": "It is 1871.", "constant": True, "insertion_order": 1},
]


def v2(version=2, entries=ENTRIES, **fields):
    data = V1 | {
        "creator_notes": "Made for a jam.",
        "system_prompt": "{{original}}Speak as {{char}}.",
        "alternate_greetings": ["Mind the step."],
        "character_book": {"entries": entries},
    }
    return {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": data | fields}


def as_json(card):
    return json.dumps(card, ensure_ascii=False).encode()


def text_chunk(keyword, card, kind=b"tEXt"):
    text = base64.b64encode(as_json(card))
    body = {
        b"tEXt": text.rstrip(b"="),
        b"zTXt": b"\0" + zlib.compress(text),
        b"iTXt": b"\1\0en\0\0" + zlib.compress(text),
    }
    return kind, keyword + b"\0" + body[kind]


def as_png(*chunks):
    png.Writer(1, 1, greyscale=True).write(picture := io.BytesIO(), [[0]])
    *parts, end = png.Reader(bytes=picture.getvalue()).chunks()
    png.write_chunks(file := io.BytesIO(), [*parts, *chunks, end])
    return file.getvalue()


def as_charx(data, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("assets/icon/images/main.png", as_png())
        archive.writestr("card.json", data)
    return file.getvalue()


def drop(workspace, name, data):
    path = workspace / "cards" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
