"""The result of work that has been sent."""

from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ._channel import Channel
from ._debug.report import Report
from ._error import Error
from ._native import Outcome

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")


class Future(Generic[T]):
    """Call `result`, or await it. Dropping it, or cancelling the task, does not stop the work."""

    def __init__(
        self, channel: Channel, outcomes: Sequence[Outcome], finish: Callable[[], T]
    ) -> None:
        self._channel = channel
        self._outcomes = outcomes
        self._finish = finish
        self._value: list[T] = []
        self._callbacks: dict[Callable[[Future[T]], object], asyncio.Task[None]] = {}
        channel.flush()

    def _is_over(self) -> bool:
        return not self._outcomes[-1].pending and not any(one.pending for one in self._outcomes)

    def done(self) -> bool:
        """Whether `result` would return at once."""
        return self._channel.wait(self._is_over, 0)

    def result(self, timeout: float | None = None) -> T:
        """Waits. After `timeout` seconds it raises TimeoutError, and may be called again."""
        if not self._channel.wait(self._is_over, timeout):
            raise TimeoutError(f"the job has not ended after {timeout} s")
        for outcome in self._outcomes:
            outcome.check()
        if not self._value:
            self._value.append(self._finish())
        return self._value[0]

    def __await__(self) -> Generator[Any, None, T]:
        from ._loop import until  # asyncio takes longer to import than all of this package

        yield from until(self._channel, self._is_over).__await__()
        return self.result()

    # The next four are what asyncio.wait asks of a future.

    def cancelled(self) -> bool:
        return False

    def exception(self) -> Error | None:
        """Waits, and gives what `result` would raise."""
        try:
            self.result()
        except Error as error:
            return error
        return None

    def add_done_callback(self, callback: Callable[["Future[T]"], object]) -> None:
        """Has the running event loop call `callback(future)` once the work has ended."""
        from ._loop import call_when

        self._callbacks[callback] = call_when(self._channel, self._is_over, lambda: callback(self))

    def remove_done_callback(self, callback: Callable[["Future[T]"], object]) -> int:
        task = self._callbacks.pop(callback, None)
        return int(task is not None and task.cancel())

    @property
    def gpu_seconds(self) -> float:
        """Once it is done: how long its batches took on the GPU. See Connection.job's `timed`."""
        return float(sum(outcome.gpu_ns for outcome in self._outcomes)) / 1e9

    @property
    def report(self) -> Report:
        """Waits, and gives the findings, printf's text and the steps' times, without raising."""
        self._channel.wait(self._is_over)
        return next(filter(None, (outcome.take_report() for outcome in self._outcomes)), Report())
