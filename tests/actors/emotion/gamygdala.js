// Reads happenings as JSON, and prints the emotions that GAMYGDALA names for each.
const fs = require("fs");
require("vm").runInThisContext(fs.readFileSync(process.argv[2], "utf8"));

function emotionsAfter(events) {
  const engine = new TUDelft.Gamygdala();
  const being = engine.createAgent("being");
  engine.createAgent("ann");
  let goals = 0;
  // A goal begins at a likelihood of 0.5, and a belief sets it to (congruence + 1) / 2.
  const befalls = (whom, effect, doer) => {
    engine.createGoalForAgent(whom, `goal ${++goals}`, effect, true);
    engine.appraiseBelief(1, doer, [`goal ${goals}`], [1], false);
  };
  for (const event of events) {
    being.internalState = [];
    if (event.type === "acquaint") engine.createRelation("being", "ann", event.affection);
    if (event.type === "feel") befalls("being", event.valence, null);
    if (event.type === "news") befalls("ann", event.effect, null);
    if (event.type === "deed" && event.own) befalls("ann", event.effect, "being");
    if (event.type === "deed" && !event.own) befalls("being", event.effect, "ann");
    if (event.type === "prospect") {
      if (!being.hasGoal(event.name)) engine.createGoalForAgent("being", event.name, event.effect);
      engine.appraiseBelief(1, null, [event.name], [2 * event.likelihood - 1], false);
    }
  }
  return being.getEmotionalState(false).map((emotion) => emotion.name).sort();
}

console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map(emotionsAfter)));
