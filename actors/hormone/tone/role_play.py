"""What a player says and does in role-play, in English and Chinese.

Speech in quotation marks is the player's own only where the story around it shows that. A kind or
a cruel action is read as the emoji that stands for it. The text is in lower case already.
"""

import re

KIND, CRUEL = " 🤗. ", " 🖕. "
LONGEST = 4_000  # characters; of more, the start is read

# Most messages need none of these, so `re` compiles each when it is first used.
# An action is in asterisks, or in Chinese in brackets. A star within a word or a path is none.
_PIECES = r'("[^"]*"|(?<![a-z0-9*/.])\*[^\W\d_][^*"\n]*\*(?![a-z0-9])|\([^\x00-\x7f][^()"\n]*\))'
_ME = r"(?:i\ )?(?:(?:\w+ly|then|just)\ )?"
_HER = r"(?:you|your|her|him|his)\b"
_SAYS = r"""(?x:
    say | whisper | hiss | murmur | mutter | mumble | shout | yell | scream | snap | snarl | growl
    | sigh | laugh | sneer | spit | reply | answer | add | ask | breathe | sob | cry | tell\ \w+
)"""
_MOVES = r"""(?x:
    sit | stand | lean | kneel | step | walk | smile | grin | nod | bow | glare | frown | scowl
    | shrug | sigh | laugh | chuckle | blush | wink | stare | gaze | shove | slam | hug | kiss
    | (?:take|hold|squeeze|grab|shake|roll|cross|fold|clench)\ (?:her|his|your|my)
      \ (?:hands?|arms?|head|eyes|fists?)
    | (?:look|turn)\ (?:at|to)\ (?:her|him|you) | turn\ away
)"""
_KIND = rf"""(?x)
    (?:^|\band\ ) {_ME} (?:
        (?:hug|cuddle|kiss|embrace|snuggle|nuzzle|comfort|pat|pet|caress|high.five)(?:e?s)?
        (?:\ (?:up\ to\ |with\ )?{_HER}|\ back|\ \w+ly|$)
      | (?:hold|take|squeeze|stroke)s?\ {_HER}\ (?:hands?|hair|close|tight)
      | gives?\ {_HER}\ a\ (?:\w+\ )?(?:hug|kiss) | pulls?\ {_HER}\ (?:close|into\ a\ (?:\w+\ )?hug)
      | wraps?\ (?:my\ )?arms\ around\ {_HER} | smiles?\ (?:warmly|fondly) | headpats?
    )
    | ^[我轻紧温柔地的]* (?: 抱抱 | 亲亲 | 摸摸?[你她他]?的?头
        | (?:抱[住紧着了]?|拥抱|亲了?|吻了?|搂[住着]|[握牵][住着起])了?[你她他] )
"""
_CRUEL = rf"""(?x)
    (?:^|\band\ ) {_ME} (?:
        (?:slap|punch|kick|hit|shove|stab|strangle|choke|smack|strike|beat|mock)(?:e?s)?\ {_HER}
      | (?:spit|sneer)s?\ (?:at|on|in)\ {_HER} | push(?:es)?\ {_HER}\ (?:away|down|to\ the)
    )
    | ^[我狠用力地的]* (?:[打扇踢踹掐捅]了?|推[开倒]了?)[你她他]
"""
_PLAYFUL = r"playful|teasing|joking|lightly|gently|pillow|轻轻|开玩笑"
_SOMEONE_ELSE = r"(?:he|she|they|it|the|a|an|his|her|their|someone|you)\b|[他她你它]"
_ACTS = rf"i \w|{_ME}(?:(?!this|yes|always|was|does)[a-z]+[^s\W]s\b|{_MOVES}\b)|[^\x00-\x7f]"
_ZH_SAYS = r"我[^,.他她你]{0,6}(?:对[你她他])?[^,.他她你]{0,4}(?:说|道|喊|吼)"
_TAG_AFTER = rf"i (?:\w+ly )?{_SAYS}\b(?! (?:that|this|it) )|{_ZH_SAYS}[,.!]?$"
_TAG_BEFORE = rf"(?:^i [^.!?]*?(?<= ){_SAYS}(?: \w+ly)?[,:]|(?!我说){_ZH_SAYS}[,:]?)$"
_OTHERS_TAG = rf"(?!i )(?:\w+ ){{1,3}}(?:{_SAYS}s|said|replies|cries)\b|[^我,.]{{1,8}}[说道喊]"


def played(text: str) -> str | None:
    """The player's own speech and actions. None if the text is no role-play."""
    pieces = [piece.strip() for piece in re.split(_PIECES, text[:LONGEST])]
    story = [piece for piece in pieces if piece]
    own: dict[int, str] = {}
    is_speech = False
    for at, piece in enumerate(story):
        if piece.startswith(("*", "(")) and (sign := _sign_of(piece[1:-1])):
            own[at] = sign
        elif len(piece) > 2 and piece[0] == '"' == piece[-1] and _is_own(story, at, own):
            own[at], is_speech = piece[1:-1].rstrip(",") + ". ", True
    if not own:
        return None
    # Beside speech in quotation marks, the rest is narration. With none, the rest is the speech.
    return " ".join(own.get(at, "" if is_speech else piece) for at, piece in enumerate(story))


def _sign_of(action: str) -> str:
    action = action.strip(" .!")
    if re.match(_SOMEONE_ELSE, action):
        return ""
    if re.search(_CRUEL, action):
        return "" if re.search(_PLAYFUL, action) else CRUEL
    return KIND if re.search(_KIND, action) else ""


def _is_own(story: list[str], at: int, own: dict[int, str]) -> bool:
    before, after = story[at - 1] if at else "", "".join(story[at + 1 : at + 2])
    if re.match(_TAG_AFTER, after.lstrip("*, ")):
        return not before or before[-1] in '.!?*)"'
    if re.match(_OTHERS_TAG, after.lstrip(", ")):
        return False
    if not before:
        return _is_action(after) or bool(re.match(rf"i {_MOVES}\b", after))
    last = re.split(r"[.!?] +", before.strip("*"))[-1]
    if re.match(_SOMEONE_ELSE, last) or re.search(rf"\b(?:s?he|they) {_SAYS}s?\W*$", last):
        return False
    if _is_action(before):  # Brackets also stand within a sentence, as no action does.
        return at < 2 or before[0] == "*" or story[at - 2][-1] in '.!?"'
    if re.search(_TAG_BEFORE, last):
        return True
    goes_on = at - 2 in own and re.match(_TAG_AFTER, before)  # "Go," I say. "Now."
    return bool(goes_on or re.match(rf"i (?:\w+ly )?{_MOVES}\b.*[.!]$", last))


def _is_action(piece: str) -> bool:
    inside = piece[1:-1]
    is_marked = piece[:1] + piece[-1:] in ("**", "()")
    return is_marked and not re.match(_SOMEONE_ELSE, inside) and bool(re.match(_ACTS, inside))
