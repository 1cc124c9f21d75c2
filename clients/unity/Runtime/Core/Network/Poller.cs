#nullable enable

#if UNITY_WEBGL && !UNITY_EDITOR
using System;

namespace Shichen
{
    /// <summary>
    /// Takes the place of <see cref="Session"/> in WebGL, which has no threads or sockets. It makes one call at a time. A plan
    /// can be large, so it polls the clock, and fetches the plan only for a new revision or a forecast that is due.
    /// </summary>
    internal sealed class Poller : IDisposable
    {
        private const long LongestGap = 2 * Nanos.Second;
        private const long CallTimeout = 5 * Nanos.Second;

        // A forecast is renewed once one part in this many of what it had ahead has passed.
        private const int RenewalShare = 4;

        private readonly Shared shared;
        private readonly Failover failover;
        private readonly Requests requests;
        private readonly long planTimeout;
        private readonly Jitter jitter = new();
        private (WebCall Call, Action<byte[]> Take)? pending;

        // Monotonic times: the end of a back-off, and when each kind of call is due.
        private long resumeAt;
        private long nextRoundTrip;
        private long nextPoll;

        private bool needsPlan = true;

        // In server time. Null: the forecast does not run out, or there is none.
        private UnixTime? renewal;
        private bool isDisposed;

        public Poller(Shared shared, Endpoint[] endpoints, Requests requests, long planTimeout)
        {
            this.shared = shared;
            failover = new Failover(shared, endpoints);
            this.requests = requests;
            this.planTimeout = planTimeout;
        }

        private long? RoundTripGap => shared.Tracker.RoundTripGap(shared.Clock.Now);

        public void Start() => Advance();

        /// <summary>Takes an answer that has come, and starts a call that is due. Otherwise it allocates nothing.</summary>
        public void Advance()
        {
            try
            {
                if (pending is var (call, take) && call.Answer() is { } answer)
                {
                    EndCall();
                    take(answer);
                }

                if (pending is null && !isDisposed && Nanos.Monotonic() >= resumeAt)
                {
                    StartWhatIsDue();
                }
            }
            catch (Exception failure)
            {
                // Whatever it was, the game must go on and the follower must try again.
                EndCall();
                Resync();
                resumeAt = failover.NoteFailure(failure);
            }
        }

        public void Resync() => resumeAt = nextRoundTrip = nextPoll = 0;

        public void Dispose()
        {
            isDisposed = true;
            EndCall();
        }

        // Round trips come first, so that the first plan is shown at the right time.
        private void StartWhatIsDue()
        {
            var now = Nanos.Monotonic();
            if (now >= nextRoundTrip || RoundTripGap == 0)
            {
                StartRoundTrip();
            }
            else if (needsPlan)
            {
                Call("GetPlan", requests.Get(), planTimeout, TakePlan);
            }
            else if (now >= nextPoll)
            {
                Call("GetClock", requests.Get(), CallTimeout, TakeClock);
            }
        }

        private void StartRoundTrip()
        {
            var sent = shared.Clock.Now;
            Call("GetServerTime", Array.Empty<byte>(), CallTimeout, answer =>
            {
                var (serverTime, stepId) = Responses.GetServerTime(answer);
                shared.Update((tracker, now) => tracker.WithRoundTrip(sent, serverTime, stepId, now));
                nextRoundTrip = RoundTripGap is { } gap ? jitter.Within(gap) : long.MaxValue;
            });
        }

        private void TakePlan(byte[] answer)
        {
            var (plan, time) = Responses.GetPlan(answer);
            UnixTime sent = time.Sent;
            var end = plan.Forecast?.End(plan.Timeline, sent);
            renewal = end is { } runsOut ? sent.Plus(decimal.Floor(runsOut.NanosSince(sent) / RenewalShare)) : (UnixTime?)null;
            needsPlan = false;
            Show(plan, time);
        }

        // A clock of the plan's own revision is as good as a heartbeat.
        private void TakeClock(byte[] answer)
        {
            var (serverTime, revision) = Responses.GetClock(answer);
            var plan = shared.Tracker.Plan;
            needsPlan = revision != plan.Revision || renewal?.IsBefore(serverTime) == true;
            if (!needsPlan)
            {
                Show(plan, new PlanTime(serverTime, 0));
            }
        }

        private void Show(Plan plan, PlanTime time)
        {
            shared.Update((tracker, now) => tracker.WithPlan(plan, time, now));
            failover.NoteContact();
            nextPoll = jitter.Within(LongestGap);
        }

        private void Call(string method, byte[] request, long timeout, Action<byte[]> take) =>
            pending = (new WebCall(failover.Current, method, request, timeout), take);

        private void EndCall()
        {
            pending?.Call.Dispose();
            pending = null;
        }
    }
}
#endif
