"""The live service as a process: its transports, its signals and its end."""

import gc
import signal
import sys
import threading
from contextlib import suppress

from audit.live.publisher import Watcher
from audit.live.service import Service
from audit.live.settings import Settings
from audit.stream import Event
from safecore import InputError
from safecore_cli.terminal import warn
from safecore_cli.transports.broker import Broker
from safecore_cli.transports.connection import BrokerAwayError, BrokerRefusedError
from safecore_cli.transports.lookout import Lookout, RivalError
from safecore_cli.transports.mqtt import Session
from safecore_cli.transports.stdio import Printer, read_input


def tune_interpreter() -> None:
    """A full collection takes longer than a hazard may wait, and a cycle leaves almost nothing to collect."""
    gc.collect()
    gc.freeze()
    gc.enable()
    gc.set_threshold(100_000, 20, 100)
    sys.setswitchinterval(0.001)  # A cycle gives up the interpreter at each write, and must get it back soon.


def tell(news: str) -> None:
    with suppress(OSError):  # Its disk may be the full one.
        warn(news)


def _stop_on_signals(service: Service) -> None:
    def stop(number: int, frame: object) -> None:
        # From a thread, since a handler may run between the loop's last look and its wait.
        threading.Thread(target=service.stop, args=("it was told to stop",)).start()

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)


def serve(settings: Settings, broker: Broker | None, actions: bool, watcher: Watcher | None = None) -> None:
    session: Session | None = None
    service: Service | None = None
    printer = Printer(only_outlet=broker is None)
    if broker:
        lookout = Lookout(broker)
        with suppress(BrokerAwayError):  # So that a second service is refused before it opens a run.
            lookout.look()

    def publish(events: list[Event]) -> None:
        if session:
            session.publish(events)
        if broker and not (session and session.has_connected):  # Until then it is not running.
            events = [event for event in events if event.get("state") != "running"]
        if events:
            printer.publish(events)
        if service and (trouble := printer.new_trouble()):
            if broker:
                service.report(f"{trouble}; events still go to the broker")
            else:
                service.stop("its output was closed")

    gc.disable()  # Restoring a large run makes millions of objects, and no garbage.
    service = Service(settings, publish, tell, watcher=watcher)
    _stop_on_signals(service)
    tune_interpreter()
    if broker:
        session = Session(broker, lookout, service, actions, settings.drill)
        session.start()
    else:
        read_input(service)
    try:
        why = service.run()  # After any other error the broker publishes the will.
    except (BrokerRefusedError, RivalError) as error:
        service.report(str(error), quietly=True)
        service.close("its broker refused it" if isinstance(error, BrokerRefusedError) else "it has a rival")
        printer.close()
        raise
    service.close(why)
    if session:
        session.close()
    printer.close()
    if printer.trouble and not broker:
        raise InputError(f"{printer.trouble}, so guidance has stopped; start the service again to go on")
