# The words of every instruction. Translate the text on the right, and keep each {field} in it.
# A file in English may give only the lines that it changes; any other language needs them all.
language: "en"

# Routes.
leave: "Leave by {exit}."
leave_by_way: "Leave by {way} to {exit}."
get_out: "Get out of {here} now, into {place}."
do_not_use: "Do not use {places}."
hurry: "Do not delay."  # Smoke is expected on the route.
standby: "No alarm. In a fire: {instruction}"

# No route.
no_way_out: "There is no safe way out."
no_step_free_way: "There is no step-free way out."
stay: "Stay in {place}, shut the doors and wait for rescue."
go_and_wait: "Go to {place}, shut the doors and wait there for rescue."
go_by_way_and_wait: "Go by {way} to {place}, shut the doors and wait there for rescue."
unconfirmed: "No route is confirmed clear."
use_own_eyes: "Follow the fixed exit signs and your own eyes."
fire: "Fire was sensed at {places}."
smoke: "Smoke was sensed at {places}."
blocked: "The way is blocked at {places}."
closed: "The way is closed at {places}."

# Signs. A sign at an exit says `leave`.
sign_to: "Go to {place}."
sign_along: "Go on through {place}."
sign_up: "Go up {stair}."
sign_down: "Go down {stair}."
sign_none: "No way out from here is confirmed clear."

# Places. {lower_name} is the name with a small first letter; {name} may be used in its place.
named: "the {lower_name}"
numbered: "{name}"  # A name such as Stair 2, which takes no article.
on_floor: "{place} on {floor}"
floor: "floor {number}"  # Where the building gives the floor no name.
stair_up: "{stair} upwards"
stair_as_far_as: "{stair} as far as {floor}"
exit_from: "the exit from {place}"
stair_from: "the stair from {place}"  # One that is open to the space, with no landings of its own.
ramp_from: "the ramp from {place}"
door_between: "the door between {place} and {other}"

# Places with no name.
room: "room {id}"
corridor: "corridor {id}"
lobby: "lobby {id}"
stair: "stair {id}"
lift: "lift {id}"
exit: "exit {id}"

# Places with no name, where no other could be meant.
the_corridor: "the corridor"
the_lobby: "the lobby"
the_stair: "the stair"
the_exit: "the exit"

# Lists.
comma: "{first}, {second}"
and: "{first} and {second}"
or: "{first} or {second}"
then: "{first}, then {second}"
others: "other places"
sentences: "{first} {second}"
