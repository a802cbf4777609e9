"""The live service on an MQTT broker: staying connected, and knowing whether it can hear."""

import hashlib
import secrets
import threading
import time
from typing import Final

from paho.mqtt.client import MQTTMessage

from audit.live.messages import Message
from audit.live.service import Service
from audit.stream import Event
from safecore_cli.transports.broker import Broker
from safecore_cli.transports.connection import BrokerAwayError, BrokerRefusedError, Connection
from safecore_cli.transports.lookout import Lookout
from safecore_cli.transports.outlet import Outlet
from safecore_cli.transports.stdio import encode

PROBE: Final = "in/safecore-probe"

_RETRY_S: Final = 1.0
_PROBE_EVERY_S: Final = 5.0
_ECHO_WAIT_S: Final = 1.0  # For the backlog, before guidance is published.
_DEAF_AFTER_S: Final = 4.0
_BACKLOG_GAP_S: Final = 1.0
_LONGEST_BACKLOG_S: Final = 60.0
_DEVICES_WAIT_S: Final = 60.0
_SETTLED_S: Final = 10.0
_EVICTIONS: Final = 3  # This many connections that never settle are no accident.


def is_input(broker: Broker, topic: str) -> bool:
    return f"{topic}/".startswith(f"{broker.prefix}/in/")


class Hearing:
    """What one connection has heard.

    A broker may grant a subscription and deliver nothing, so the service sends itself a probe. That also
    queues behind whatever the broker held, and so marks the end of the backlog.
    """

    def __init__(self) -> None:
        self.probe = encode({"probe": secrets.token_hex(8)})
        self.echoed = threading.Event()
        self.began_s = time.monotonic()
        self.last_s: float | None = None  # When anything last came.
        self.input_s: float | None = None  # The same under `in`, where the probe is too.
        self.sensed_s: float | None = None  # The same there or on a topic of the map.
        self._caught_up = False

    def in_backlog(self) -> bool:
        """Where the access list forbids the probe, the backlog ends at the first pause."""
        if not self._caught_up:
            now_s = time.monotonic()
            paused = now_s - (self.last_s or self.began_s) >= _BACKLOG_GAP_S
            self._caught_up = self.echoed.is_set() or paused or now_s - self.began_s >= _LONGEST_BACKLOG_S
        return not self._caught_up

    def missed_for_s(self, heard_s: float | None) -> float | None:
        """How long some topics have been quiet, if that is too long. Without the probe, once is enough."""
        quiet_s = time.monotonic() - (heard_s or self.began_s)
        if self.echoed.is_set():
            return quiet_s if quiet_s > _PROBE_EVERY_S + _DEAF_AFTER_S else None
        return quiet_s if heard_s is None and quiet_s > _DEAF_AFTER_S else None


class Session:
    def __init__(
        self, broker: Broker, lookout: Lookout, service: Service, actions: bool, drill: bool
    ) -> None:
        self._broker, self._lookout, self._service, self._actions = broker, lookout, service, actions
        self._outlet = Outlet(broker.prefix, service.run_id, lookout.instance, service.former_names)
        self._topics, self._lasting = service.topics, not drill
        self._in, self._probe = f"{broker.prefix}/in", f"{broker.prefix}/{PROBE}"
        owner = lookout.instance if drill else broker.prefix
        self._id = f"safecore{hashlib.sha256(owner.encode()).hexdigest()[:15]}"
        self.has_connected = False
        self._connection: Connection | None = None
        self._closing, self._assessing = threading.Event(), threading.Lock()
        self._started_s = time.monotonic()
        self._heard_a_device = False
        self._unsettled = 0  # Connections in a row that were lost soon after they were made.

    def publish(self, events: list[Event]) -> None:
        self._outlet.publish(events)

    def start(self) -> None:
        threading.Thread(target=self._stay_connected, name="broker", daemon=True).start()

    def _stay_connected(self) -> None:
        """A broker that refuses us at the start is an error. Otherwise it is tried until it is back."""
        first = True
        try:
            while not self._closing.is_set():
                try:
                    self._visit()
                except (BrokerAwayError, BrokerRefusedError) as error:
                    if first and isinstance(error, BrokerRefusedError):
                        raise
                    self._service.set_fault("broker", f"{error}; trying again", deaf_for_s=0)
                first = False
                self._closing.wait(_RETRY_S)
        except BaseException as error:
            self._service.stop(error)

    def _visit(self) -> None:
        """One connection, until it is lost."""
        found = self._lookout.look()
        prefix, hearing = self._broker.prefix, Hearing()
        connection = Connection(self._broker, self._id, self._lasting)
        will = {"event": "status", "state": "dead", "run": self._service.run_id}
        connection.client.will_set(f"{prefix}/status", encode(will), qos=1, retain=True)
        connection.open(lambda message: self._received(message, connection, hearing))
        self._connection, hearing.began_s = connection, time.monotonic()
        devices = sorted(topic for topic in self._topics if not is_input(self._broker, topic))
        connection.subscribe([f"{self._in}/#", f"{prefix}/actions", *devices], qos=1)
        self._keep_watch(connection, hearing, found)
        self._outlet.client = None
        if connection.failure:
            raise connection.failure
        connection.close()
        self._unsettled += 1
        if not self._closing.is_set():
            fault = self._evicted() or f"lost the broker {self._broker.name}; trying again"
            quiet_s = time.monotonic() - hearing.last_s if hearing.last_s and hearing.echoed.is_set() else 0
            # A broker that went without a word was missed only at the keepalive.
            self._service.set_fault("broker", fault, quiet_s if quiet_s > _PROBE_EVERY_S else 0)

    def _keep_watch(self, connection: Connection, hearing: Hearing, found: set[str]) -> None:
        probed_s = time.monotonic()
        connection.client.publish(self._probe, hearing.probe, qos=1)
        hearing.echoed.wait(_ECHO_WAIT_S)
        if not connection.lost.is_set():
            self._assess(connection, hearing)
            self.has_connected = True
            self._service.restate(lambda events: self._outlet.begin(connection.client, events, found))
        while not connection.lost.wait(0.25):
            if time.monotonic() - probed_s >= _PROBE_EVERY_S:
                probed_s = time.monotonic()
                connection.client.publish(self._probe, hearing.probe, qos=1)
            if time.monotonic() - hearing.began_s >= _SETTLED_S:
                self._unsettled = 0
            self._assess(connection, hearing)

    def _assess(self, connection: Connection, hearing: Hearing) -> None:
        with self._assessing:
            self._service.set_fault("broker", *self._broker_fault(hearing))
            self._service.set_fault("topics", self._topics_fault(connection))

    def _broker_fault(self, hearing: Hearing) -> tuple[str | None, float | None]:
        """Any fault and, if it leaves the service deaf, for how long it has done."""
        if fault := self._evicted():
            return fault, 0
        if hearing.missed_for_s(hearing.input_s) is None:
            return None, None
        fault = (
            f"nothing comes from the broker {self._broker.name} under {self._in}, not even the service's own "
            f"probe; its access list must let this user read {self._in}/# and write {self._probe}"
        )
        return fault, hearing.missed_for_s(hearing.sensed_s)

    def _topics_fault(self, connection: Connection) -> str | None:
        denied = [topic for topic in connection.denied if self._actions or not topic.endswith("/actions")]
        if denied:
            more = f" and {len(denied) - 1:,} more" * (len(denied) > 1)
            return f"the broker {self._broker.name} does not let this user read {denied[0]}{more}"
        if self._topics and not self._heard_a_device and time.monotonic() - self._started_s > _DEVICES_WAIT_S:
            return "nothing has come on any topic of the map; check them, and the broker's access list"
        return None

    def _evicted(self) -> str | None:
        if self._unsettled < _EVICTIONS:
            return None
        return (
            f"the broker {self._broker.name} keeps dropping the connection; another service may have the "
            f"prefix {self._broker.prefix!r}"
        )

    def _received(self, message: MQTTMessage, connection: Connection, hearing: Hearing) -> bool:
        topic, body, actions = message.topic, bytes(message.payload), f"{self._broker.prefix}/actions"
        queued = connection.has_backlog and hearing.in_backlog()
        taken = True
        if is_input(self._broker, topic) or topic in self._topics:
            self._sensed(topic, connection, hearing)
        if topic == self._probe:
            if body == hearing.probe:
                hearing.echoed.set()
        elif topic not in self._topics and (topic == actions or is_input(self._broker, topic)):
            refusal = None
            if not self._actions:
                refusal = "actions over MQTT are off; --mqtt-actions turns them on"
            elif topic != actions:
                refusal = f"actions are taken only from {actions}"
            # What comes as the service stops is left with the broker, for the next start.
            taken = self._service.receive([Message(body, message.retain, refusal, queued=queued)])
        else:
            if topic not in self._topics:
                connection.client.unsubscribe(topic)  # The session still has it from an earlier map.
            taken = self._service.receive([Message(body, message.retain, topic=topic)])
        hearing.last_s = time.monotonic()
        return taken

    def _sensed(self, topic: str, connection: Connection, hearing: Hearing) -> None:
        was_deaf = hearing.missed_for_s(hearing.sensed_s) is not None
        hearing.sensed_s = time.monotonic()
        if is_input(self._broker, topic):
            hearing.input_s = hearing.sensed_s
        self._heard_a_device |= topic in self._topics
        if was_deaf:  # Signs ignore a deaf service, so it must be running before it publishes an alarm.
            self._assess(connection, hearing)

    def close(self) -> None:
        self._closing.set()
        if self._connection:
            self._connection.close()
