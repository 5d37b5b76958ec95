"""The lists of words that a search knows. They are written as `fold` leaves them."""

# They say nothing of what a sentence is about.
STOP_WORDS = frozenset(
    """
    a about am an and any are as at be been being but by can could d did do does for from had has
    have he her hers him his how i if in into is it its ll m me my of on or our re s she should so
    some t than that the their them then there these they this those to us ve was we were what when
    where which who whom whose why with would you your
    а бы был была были было в во вы где да же за и из к как какая какие какой когда кто ли меня мне
    мой моя мы на не но о об он она они от по про с со ты у что это я
    的 了 是 在 我 你 他 她 它 们 吗 呢 吧 啊 什 么 哪 这 那 个 有 和 也 就 都 怎 谁
    """.split()  # noqa: SIM905
)
# Forms that no stemmer brings to their word.
IRREGULAR = dict(
    pair.split(":")
    for pair in """
    ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break
    brought:bring built:build came:come caught:catch children:child chose:choose chosen:choose
    drank:drink drew:draw drawn:draw driven:drive drove:drive fell:fall felt:feel feet:foot
    flew:fly flown:fly forgot:forget forgotten:forget found:find gave:give given:give goes:go
    gone:go got:get gotten:get grew:grow grown:grow heard:hear held:hold kept:keep knew:know
    known:know learnt:learn lost:lose made:make meant:mean men:man met:meet paid:pay ran:run
    rode:ride said:say sang:sing sat:sit saw:see seen:see sent:send slept:sleep sold:sell
    spent:spend spoke:speak stole:steal stolen:steal swam:swim taken:take taught:teach teeth:tooth
    thought:think told:tell took:take went:go woke:wake women:woman won:win wore:wear written:write
    wrote:write
    """.split()  # noqa: SIM905
)
# Beside a date they ask for all that was said then.
OF_TALK = """
    ask chat conversation discuss happen mention remember say speak talk tell
    说 聊 讲 告诉 发生 提到
"""
# An entry with one of these may put an earlier one right.
OF_CHANGE = """
    actually anymore change correction cut decrease doubled halved increase instead longer lowered
    moved new now quit raised reduced replaced stopped switched update upped
    现在 换 改 搬 不再 其实 теперь больше ahora maintenant jetzt agora
"""
# Whoever writes one of these tells of their own life.
OF_ONESELF = """
    i my mine me we our 我 я мой моя мои меня мы mi mis yo je mon ma mes ich mein meine eu meu minha
    私 僕 나 내 저
"""
OF_THE_LISTENER = "you your u 你 您 ты вы tu eres vous du voce"
# Two sentences that share only these are seldom about the same thing.
EVERYDAY = """
    able above absolutely across actually add advice after afternoon again ago agree ah ahead all
    almost alone along already alright also although always amazing another answer anybody anymore
    anyone anything anyway anywhere around arrive ask awesome away awful back bad because become bed
    before begin behind believe best better between big bit book boring both break breakfast bring
    busy buy bye call care case catch chance change chat check choose clean close cold come cook
    cool couldn couple course cut day decide definitely didn different difference dinner doesn don
    done down during each early easy eat either else end enjoy enough even evening ever every
    everybody everyone everything exactly explain fact fair fall far fast favorite favourite feel
    few finally find fine finish first fix food forget free full fun funny get give glad go gonna
    good goodbye goodnight great guess guy ha haha half hand happen happy hard hasn hate haven hear
    hello help here hey hi high hmm hold home honestly hope hot hour house however huge idea
    important instead interesting isn just keep kind know last late lately later learn least leave
    left less let life like list listen little live lol long look lose lot love lovely lunch make
    many matter may maybe mean meet might mind mine minute miss moment month more morning most move
    much must myself name near nearly need never new news next nice night no nobody none nope not
    nothing now off often oh ok okay old once one only open other otherwise out outside over own
    part past pay people perhaps person pick place plan play please point possible pretty probably
    problem put question quick quiet quite rain rather read ready real really reason recently
    recommend remember remind rest right run sad same say second see seem send set shall short
    shouldn show simple since sit sleep slow small somebody someone something sometimes somewhere
    soon sorry sort sound speak spend stand start stay still stop story stuff such suggest suppose
    sure take talk tell terrible thank thing think though three through till time tired today
    together tomorrow tonight too totally true try turn twice two under understand until up use
    usually very wait wake walk wanna want warm wasn watch way weather week weekend weird well
    whatever whether while whole will wish without won wonder word work world worry worse worst
    worth wouldn wow write wrong yeah year yep yes yesterday yet yourself
    monday tuesday wednesday thursday friday saturday sunday
    今天 明天 昨天 现在 最近 晚上 早上 时候 可以 觉得 知道 一下 一点 一起 已经 还是 但是 因为 所以
    如果 应该 喜欢 谢谢 不错 不好 不会 不想 不要 不能 很好 很想 好想 真好 东西 事情 问题 天气 工作
    非常 一直
    вот все всегда вчера день если есть еще завтра знаю можно надо нет очень привет просто сегодня
    сейчас спасибо так там тебя теперь только тоже тут уже хорошо хочу чтобы
    ahora algo bien como con cuando del dia el en es esta estoy gracias hola hoy la las lo los mas
    mi mucho muy para pero por que se soy tengo todo un una y
    au avec bonjour ce dans de des du elle est et il je le les ma mais merci mon ne pas plus pour
    qui suis sur tout tres une
    aber auch auf bin das dem den der ein eine fur habe hallo hat heute ich ist mein meine mit nicht
    noch sehr und von wie zu
    com ela ele em estou eu hoje meu minha muito nao uma voce
"""
# They have a capital, but name nobody.
NO_NAMES = """
    monday tuesday wednesday thursday friday saturday sunday january february march april may june
    july august september october november december dr mr mrs ms english god
"""
