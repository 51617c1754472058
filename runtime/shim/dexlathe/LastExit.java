package dexlathe;

import android.app.ActivityManager;
import android.app.Application;
import android.app.ApplicationExitInfo;
import android.content.Context;

/** Notes why this process's last run ended. Needs API 30. */
final class LastExit {
  /** By the values of ApplicationExitInfo's REASON constants. */
  private static final String REASONS =
      "unknown,exit,signal,low memory,crash,native crash,ANR,failed to start,permission change,"
          + "excessive use of resources,user request,user stopped,a dependency died,other,freezer,"
          + "package state change,package update";

  private LastExit() {}

  static void note(Context context, Journal journal) {
    try {
      ActivityManager manager = (ActivityManager) context.getSystemService(Context.ACTIVITY_SERVICE);
      // Null and the zeros ask for all of this app's exits, which come newest first.
      for (ApplicationExitInfo exit : manager.getHistoricalProcessExitReasons(null, 0, 0)) {
        if (!Application.getProcessName().equals(exit.getProcessName())) continue;
        String[] reasons = REASONS.split(",");
        int reason = exit.getReason();
        String text = reason >= 0 && reason < reasons.length ? reasons[reason] : "reason " + reason;
        String detail = exit.getDescription() == null ? "" : ": " + exit.getDescription();
        journal.lastExit(reason, text + " (pid " + exit.getPid() + ")" + detail);
        return;
      }
    } catch (RuntimeException unknown) {
      // The capture is good without it.
    }
  }
}
