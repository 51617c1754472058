package android.database;

import java.util.ArrayList;

/** A stand-in. */
public class MatrixCursor implements Cursor {
  public final String[] columns;
  public final ArrayList<Object[]> rows = new ArrayList<>();

  public MatrixCursor(String[] columns) {
    this.columns = columns;
  }

  public void addRow(Object[] row) {
    rows.add(row);
  }
}
