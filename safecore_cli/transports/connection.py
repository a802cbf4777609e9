"""One connection to a broker, from its first packet to its last. It is never made again."""

import socket
import ssl
import threading
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Final

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from safecore import InputError
from safecore_cli.transports.broker import Broker

KEEPALIVE_S: Final = 5
ANSWER_WAIT_S: Final = 5.0

_LAST_WAIT_S: Final = 2.0
_READ_AT_ONCE: Final = 100
_TOPICS_A_PACKET: Final = 100
_ABOUT_THE_LOGIN: Final = ("Bad user name or password", "Not authorized")


class BrokerAwayError(InputError):
    """The broker cannot serve just now."""


class BrokerSilentError(BrokerAwayError):
    """It was reached, and gave no answer."""


class BrokerRefusedError(InputError):
    """Trying again will not help until someone changes a setting."""


class _Client(Client):
    """Reads every message that is waiting before it polls again, which nearly halves the cost of each."""

    _took_one = False

    def ack(self, mid: int, qos: int) -> MQTTErrorCode:
        self._took_one = True
        return super().ack(mid, qos)

    def loop_read(self, max_packets: int = 1) -> MQTTErrorCode:
        for _ in range(_READ_AT_ONCE):
            self._took_one = False
            if (error := super().loop_read(max_packets)) or not self._took_one:
                break
        return error


class Connection:
    """With `lasting`, the broker keeps the session, and holds what is sent while the client is away."""

    def __init__(self, broker: Broker, client_id: str, lasting: bool = False) -> None:
        self.lost = threading.Event()
        self.has_backlog = False  # The broker had kept a session.
        self.denied: list[str] = []  # The subscriptions that it refused outright.
        self.failure: BaseException | None = None  # What `receive` raised.
        self._broker = broker
        self._answer: ReasonCode | None = None
        self._answered = threading.Event()
        self._asked: dict[int | None, list[str]] = {}
        self._confirmed = threading.Condition()
        self.client = client = _Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=not lasting,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        if broker.tls:
            client.tls_set_context(broker.tls)
        if broker.username:
            client.username_pw_set(broker.username, broker.password)

    def open(self, receive: Callable[[MQTTMessage], bool] = lambda message: True) -> None:
        """`receive` is called from another thread. A message that it does not take stays with the broker."""
        client, broker = self.client, self._broker

        def received(client: Client, data: object, message: MQTTMessage) -> None:
            try:
                if receive(message):
                    client.ack(message.mid, message.qos)
            except BaseException as error:  # Or the client's thread would die unseen.
                self.failure = error
                self.lost.set()

        client.on_socket_open = lambda client, data, opened: _send_at_once(opened)
        client.on_connect, client.on_message = self._connected, received
        client.on_subscribe, client.on_disconnect = self._subscribed, self._disconnected
        try:
            self._handshake()
        except BaseException:
            self.close()
            raise
        if self._answer is None or self._answer.is_failure:
            self.close()
            raise _refusal(broker, self._answer)

    def _handshake(self) -> None:
        broker = self._broker
        try:
            self.client.connect(broker.host, broker.port, KEEPALIVE_S)
        except ssl.SSLCertVerificationError as error:
            cure = "set SAFECORE_MQTT_CA to the certificate of its authority"
            raise BrokerRefusedError(
                f"cannot trust the broker {broker.name}: {error.verify_message}; {cure}"
            ) from None
        except ssl.SSLError:
            raise BrokerRefusedError(
                f"cannot trust the broker {broker.name}: the TLS handshake failed"
            ) from None
        except OSError as error:
            cause = error.strerror or "no answer"
            raise BrokerAwayError(f"cannot reach the broker {broker.name}: {cause}") from None
        self.client.loop_start()
        self._answered.wait(ANSWER_WAIT_S)

    def _connected(
        self, client: Client, data: object, flags: ConnectFlags, answer: ReasonCode, _: object
    ) -> None:
        self._answer, self.has_backlog = answer, flags.session_present
        self._answered.set()

    def _disconnected(self, *_: object) -> None:
        self.lost.set()
        self._answered.set()
        with self._confirmed:
            self._confirmed.notify_all()

    def subscribe(self, topics: Iterable[str], qos: int) -> None:
        remaining = iter(topics)
        while some := list(islice(remaining, _TOPICS_A_PACKET)):
            with self._confirmed:
                self._asked[self.client.subscribe([(topic, qos) for topic in some])[1]] = some

    def _subscribed(
        self, client: Client, data: object, number: int, answers: list[ReasonCode], _: object
    ) -> None:
        with self._confirmed:
            asked = zip(self._asked.pop(number, []), answers, strict=False)
            self.denied += [topic for topic, answer in asked if answer.is_failure]
            self._confirmed.notify_all()

    def await_subscriptions(self) -> None:
        with self._confirmed:
            self._confirmed.wait_for(lambda: not self._asked or self.lost.is_set(), ANSWER_WAIT_S)

    def close(self) -> None:
        """What was published is sent first. The broker does not publish the will."""
        client = self.client
        if client.disconnect() == MQTTErrorCode.MQTT_ERR_SUCCESS:
            self.lost.wait(_LAST_WAIT_S)
        # These make a cycle of references, which would keep its sockets open until a full collection.
        client.on_connect = client.on_message = client.on_subscribe = client.on_disconnect = None


def _refusal(broker: Broker, answer: ReasonCode | None) -> InputError:
    if answer is None:
        hint = "it wants a client certificate" if broker.tls else "it wants mqtts://"
        return BrokerSilentError(f"the broker {broker.name} does not answer; perhaps {hint}")
    if str(answer) == "Server unavailable":
        return BrokerAwayError(f"the broker {broker.name} says that it is unavailable")
    cure = "; check SAFECORE_MQTT_USERNAME and SAFECORE_MQTT_PASSWORD" * (str(answer) in _ABOUT_THE_LOGIN)
    return BrokerRefusedError(f"the broker {broker.name} refused the connection: {answer}{cure}")


def _send_at_once(opened: object) -> None:
    if isinstance(opened, socket.socket):
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
