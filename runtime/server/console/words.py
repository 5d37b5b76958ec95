"""The console's text, in English and Chinese. The names of values are the report's."""

from vagus.actors.locale import Phrase
from vagus.history.quantities import QUANTITIES

WORDS = {
    "console": Phrase("Vagus console", "Vagus 控制台"),
    "other_language": Phrase("中文", "English"),
    "live": Phrase("Live", "实时"),
    "away": Phrase("Reconnecting…", "正在重连……"),
    "beings": Phrase("Beings", "生命体"),
    "find": Phrase("Find a being", "查找生命体"),
    "no_match": Phrase("No id has that in it.", "没有包含这段文字的 id。"),
    "new_being": Phrase("New being", "新建生命体"),
    "no_beings": Phrase("No beings yet.", "还没有生命体。"),
    "next_page": Phrase("Next page", "下一页"),
    "first_page": Phrase("First page", "第一页"),
    "unreadable": Phrase("cannot be read", "无法读取"),
    "welcome": Phrase("See how your agents feel, and why", "看看你的智能体心情如何，又是为什么"),
    "what_a_being_is": Phrase(
        "A being is one agent's inner state: its mood, hormones, needs and bonds. Vagus computes"
        " them from what happens, and hands the model a short line when they matter.",
        "生命体是一个智能体的内在状态：情绪、激素、需求和关系。Vagus 根据发生的事情算出它们，"
        "并在要紧的时候交给模型简短的一行提示。",
    ),
    "choose": Phrase("Choose one from the list to watch it.", "从列表中选一个来观察。"),
    "make_first": Phrase("Make the first being", "创建第一个生命体"),
    "make_another": Phrase("Make another being", "再创建一个生命体"),
    "its_id": Phrase("Its id", "它的 id"),
    "profile": Phrase("Profile", "预设"),
    "own_settings": Phrase("As the server's", "沿用服务器设置"),
    "companion": Phrase("Companion", "陪伴"),
    "coder": Phrase("Coding agent", "编程智能体"),
    "dsh": Phrase("As DSH's plugins", "与 DSH 插件一致"),
    "make": Phrase("Make it", "创建"),
    "needs_id": Phrase("Give it a name, which will be its id.", "请给它起个名字，作为它的 id。"),
    "bad_id": Phrase(
        "An id has up to 200 characters, and no invisible ones.",
        "id 最多 200 个字符，且不能含有不可见字符。",
    ),
    "id_taken": Phrase("There is already a being called “{}”.", "已经有叫“{}”的生命体了。"),
    "open_it": Phrase("Open it", "打开它"),
    "drop_card": Phrase(
        "Drop a Character Card here, or choose its file", "把角色卡拖到这里，或选择文件"
    ),
    "card_help": Phrase(
        "A PNG, JSON or CHARX file becomes a being that greets you.",
        "PNG、JSON 或 CHARX 文件会变成一个向你问好的生命体。",
    ),
    "drop_here": Phrase("Let go to make a being of this card", "松开，用这张角色卡创建生命体"),
    "reading_card": Phrase("Reading the card…", "正在读取角色卡……"),
    "bad_card": Phrase(
        "That file is not a Character Card that can be played.", "这个文件不是可用的角色卡。"
    ),
    "from_code": Phrase(
        "Or from your own program: a being is born with its first event.",
        "也可以在你的程序里创建：生命体随第一个事件诞生。",
    ),
    "token_title": Phrase("This server needs its token", "此服务器需要令牌"),
    "token_help": Phrase(
        "It is the VAGUS_TOKEN that the server was started with. This browser will remember it.",
        "即启动服务器时设置的 VAGUS_TOKEN。浏览器会记住它。",
    ),
    "token": Phrase("Token", "令牌"),
    "token_wrong": Phrase("That is not the token.", "令牌不对。"),
    "enter": Phrase("Open the console", "进入控制台"),
    "forget": Phrase("Forget the token", "忘记令牌"),
    "talk": Phrase("Talk to it", "和它说话"),
    "talk_help": Phrase(
        "What you say really changes it. The words of this talk are kept in this browser.",
        "你说的话会真的改变它。对话记录保存在这个浏览器里。",
    ),
    "no_model": Phrase(
        "What you say really changes it, but no model answers yet. For a real chat,"
        " start the server with your model's URL:",
        "你说的话会真的改变它，但还没有模型作答。想真正聊天，请在启动服务器时给出模型的地址：",
    ),
    "speak_as": Phrase("Speak as", "说话人"),
    "someone_new": Phrase("Someone new…", "新的人……"),
    "their_name": Phrase("Their name", "名字"),
    "needs_name": Phrase("Who is speaking? Type a name.", "是谁在说话？请输入名字。"),
    "model": Phrase("Model", "模型"),
    "model_name": Phrase("Its name", "模型名称"),
    "stop": Phrase("Stop", "停止"),
    "retry": Phrase("Try again", "重试"),
    "waiting": Phrase("Waiting for the answer", "正在等待回答"),
    "wrote_first": Phrase("It wrote first", "它主动发来消息"),
    "model_got": Phrase("The line that the model got", "模型收到的提示"),
    "no_card": Phrase(
        "This being has no card, so it has no commands.", "这个生命体没有卡片，所以没有命令。"
    ),
    "needs_text": Phrase(
        "{} needs a text. Type it after the command.", "{} 需要一段文字，请写在命令后面。"
    ),
    "clear_talk": Phrase("Clear", "清空"),
    "clear_sure": Phrase(
        "Clear this talk from the browser? The being keeps its feelings.",
        "从浏览器中清空这段对话？生命体的感受不会改变。",
    ),
    "say": Phrase("A message, or a /command", "一条消息，或 /命令"),
    "send": Phrase("Send", "发送"),
    "kind_words": Phrase("Thank you, that was wonderful!", "谢谢你，太棒了！"),
    "hard_words": Phrase("You got it wrong again.", "你又搞错了。"),
    "model_gets": Phrase("The model gets", "模型收到"),
    "no_line": Phrase("No line: there is nothing new to tell.", "没有提示：没有新情况要说。"),
    "mood": Phrase("mood", "心情"),
    "mask": Phrase("mask", "掩饰"),
    "speak_first": Phrase("may speak first", "主动开口"),
    "yes": Phrase("yes", "可以"),
    "no": Phrase("not now", "暂不"),
    "its_time": Phrase("its time", "当地时间"),
    "click_why": Phrase("Choose any value to see why.", "点任一数值，查看成因。"),
    "why_title": Phrase("Why", "为什么"),
    "back": Phrase("Back", "返回"),
    "close": Phrase("Close", "关闭"),
    "past": Phrase("out of range", "超出范围"),
    "bond_title": Phrase("Bonds", "关系"),
    "days_known": Phrase("days\u00a0known:\u00a0{}", "相识 {} 天"),
    "stage": Phrase("stage", "阶段"),
    "no_bonds": Phrase("Nobody has spoken to it yet.", "还没有人和它说过话。"),
    "unresolved": Phrase("On its mind", "未了之事"),
    "emotion_title": Phrase("Emotions", "情感"),
    "no_emotions": Phrase("It feels nothing in particular just now.", "此刻没有特别的情感。"),
    "no_cause": Phrase("no cause was kept", "未记录缘由"),
    "memories": Phrase("Memories", "记忆"),
    "find_memory": Phrase("Search its memories", "搜索记忆"),
    "no_memories": Phrase("Nothing has been recorded in its memory.", "它的记忆里还没有任何记录。"),
    "no_such_memory": Phrase("No memory fits that.", "没有相符的记忆。"),
    "remove": Phrase("Remove", "删除"),
    "remove_sure": Phrase("Remove the memory “{}”?", "删除记忆“{}”？"),
    "export_title": Phrase("Take a copy", "备份"),
    "export_help": Phrase(
        "A zip of its state, memories and journal.", "包含状态、记忆和日志的 zip 文件。"
    ),
    "export": Phrase("Export", "导出"),
    "forget_title": Phrase("Forget a speaker", "忘记某个人"),
    "forget_help": Phrase(
        "Removes their bond, and their memories.", "删除与此人的关系和此人的记忆。"
    ),
    "their_id": Phrase("The speaker's id", "说话人的 id"),
    "forget_speaker": Phrase("Forget", "忘记"),
    "forget_sure": Phrase(
        "Forget {}? The bond, the memories and the talk with them will go.",
        "忘记 {}？与此人的关系、记忆和对话都会删除。",
    ),
    "forget_user_sure": Phrase(
        "Forget the user? The bond, the talk and all memories with no speaker will go.",
        "忘记用户？关系、对话，以及所有没有说话人的记忆都会删除。",
    ),
    "erase_title": Phrase("Erase this being", "抹除这个生命体"),
    "erase_help": Phrase("Deletes all that is stored of it.", "删除为它保存的一切。"),
    "erase": Phrase("Erase", "抹除"),
    "erase_sure": Phrase(
        "Erase {}, with all its memories and bonds?", "抹除 {}，连同它所有的记忆和关系？"
    ),
    "for_good": Phrase("This cannot be undone.", "此操作无法撤销。"),
    "cancel": Phrase("Cancel", "取消"),
    "curves": Phrase("The last days", "最近几天"),
    "days": Phrase("{} d", "{} 天"),
    "no_journal": Phrase("There is no journal to draw.", "没有可绘制的日志。"),
}

# Why a call failed.
FAILURES = {
    "details": Phrase("Details", "详情（英文）"),
    "unanswered": Phrase("The server did not answer.", "服务器没有回应。"),
    "refused": Phrase("The server refused that.", "服务器拒绝了这个请求。"),
    "forbidden": Phrase(
        "With no token, the server answers only at localhost.",
        "没有设置令牌时，服务器只接受通过 localhost 的访问。",
    ),
    "gone": Phrase(
        "There is no such being. It may have been erased.", "没有这个生命体，它可能已被抹除。"
    ),
    "no_entry": Phrase("That memory is already gone.", "这条记忆已经不存在了。"),
    "faulty": Phrase("A part of this being has failed.", "这个生命体的某个部分出了故障。"),
    "too_large": Phrase("That is too large for the server.", "内容太大，服务器无法接收。"),
    "busy": Phrase("The server is too busy. Try again in a moment.", "服务器太忙，请稍后再试。"),
    "failed": Phrase("The server failed. Its log says how.", "服务器出错了，详情见它的日志。"),
    "no_database": Phrase(
        "The server cannot use its database just now.", "服务器暂时无法使用数据库。"
    ),
    "storage_full": Phrase(
        "The browser's storage is full, so this will not outlast the page. Clear a long talk.",
        "浏览器的存储已满，关闭页面后这些内容不会保留。请清空一段较长的对话。",
    ),
    "model_away": Phrase("The model's server did not answer.", "模型服务器没有回应。"),
    "model_key": Phrase(
        "The model's server refused the key in VAGUS_UPSTREAM_KEY.",
        "模型服务器不接受 VAGUS_UPSTREAM_KEY 中的密钥。",
    ),
    "model_unknown": Phrase(
        "The model's server does not know this model.", "模型服务器没有这个模型。"
    ),
    "model_busy": Phrase("The model is busy, or its quota is spent.", "模型正忙，或额度已用完。"),
    "model_refused": Phrase("The model could not answer that.", "模型无法回答这个请求。"),
    "model_silent": Phrase("The model's answer was empty.", "模型的回答是空的。"),
    "spaced_id": Phrase(
        "A being whose id begins or ends with a space cannot chat.",
        "id 首尾有空格的生命体无法聊天。",
    ),
    "cut": Phrase("The answer broke off.", "回答中断了。"),
    "stopped": Phrase("You stopped the answer.", "你停止了回答。"),
}

# What each group and each value means, for a newcomer.
MEANINGS = {name: one.meaning for name, one in QUANTITIES.items()} | {
    "affect_core": Phrase("Its mood, as three numbers.", "用三个数表示的心情。"),
    "hormone": Phrase("When one passes its mark, the model is told.", "越过刻度时，会告诉模型。"),
    "need_tension": Phrase(
        "How well each is met. They drain with time.", "各项的满足程度，会随时间下降。"
    ),
    "emotions": Phrase("What it feels, and what caused it.", "它的感受，以及缘由。"),
    "bonds": Phrase("What it feels for each speaker.", "它对每个说话人的感情。"),
    "unresolved": Phrase("Open matters weigh more as they age.", "未了之事越久，分量越重。"),
    "card": Phrase("A character's numbers, which commands move.", "角色的各项数值，随命令变化。"),
    "mood": Phrase("One word for valence and arousal together", "用一个词概括愉悦度和唤醒度"),
    "tone": Phrase("The tone that it speaks in", "它说话时的语气"),
    "mask": Phrase("How far it hides a bad mood", "它在多大程度上掩饰坏心情"),
    "gate": Phrase("Whether now is a good time to write first", "现在是否适合主动开口"),
}
