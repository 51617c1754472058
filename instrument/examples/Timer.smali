.class public Lexample/Timer;
.super Ljava/lang/Object;

# System.err.println(name + " took " + (System.nanoTime() - started) + " ns");
.method public static stop(Ljava/lang/String;J)V
    .locals 4
    invoke-static {}, Ljava/lang/System;->nanoTime()J
    move-result-wide v0
    sub-long/2addr v0, p1
    new-instance v2, Ljava/lang/StringBuilder;
    invoke-direct {v2, p0}, Ljava/lang/StringBuilder;-><init>(Ljava/lang/String;)V
    const-string v3, " took "
    invoke-virtual {v2, v3}, Ljava/lang/StringBuilder;->append(Ljava/lang/String;)Ljava/lang/StringBuilder;
    invoke-virtual {v2, v0, v1}, Ljava/lang/StringBuilder;->append(J)Ljava/lang/StringBuilder;
    const-string v3, " ns"
    invoke-virtual {v2, v3}, Ljava/lang/StringBuilder;->append(Ljava/lang/String;)Ljava/lang/StringBuilder;
    sget-object v3, Ljava/lang/System;->err:Ljava/io/PrintStream;
    invoke-virtual {v3, v2}, Ljava/io/PrintStream;->println(Ljava/lang/Object;)V
    return-void
.end method
