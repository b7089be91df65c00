"""Spanish, Portuguese, French and German friction cues, in lower case without accents or apostrophes."""

_SPANISH = {
    0: "no hay problema, no se si, no te preocupes",
    3: """^ | pero, ^ | espera, | para |, no funciona, no sirve, no anda, no va, no es, no era, eso no,
        asi no, no esta, no estan, no veo, no se ve, no aparece, no aparecen, no sale, no carga, no compila,
        no hace, no pasa nada, no has, no lo has, no hiciste, no quiero, no queria, no me gusta, no te,
        no entiendes, no entendiste, no tiene sentido, no cambio, no ha, ya no, sigue, siguen, sigues, sigo,
        todavia, aun no, mismo error, mismo problema, esta mal, estan mal, incorrecto, incorrecta,
        equivocado, equivocada, equivocaste, equivocas, te dije, te pedi, te he dicho, ya te, dije que,
        me refiero, me referia, quise decir, queria decir, olvidaste, olvidado, te falto, rompiste, roto,
        rota, rompio, borraste, has borrado, quitaste, eliminaste, cambiaste, por que has, por que no,
        deshaz, revierte, como estaba, cuantas veces, estas seguro, dejo de, peor, mierda, joder,
        a partir de ahora, de ahora en adelante, recuerda que, otra vez""",
    2: "de nuevo, en vez de, en lugar de, en realidad, falla, fallan, fallo, fallando, falta, faltan, mal",
    1: "pero, ahora, deberia, debe, tampoco, siempre, nada, problema, solo, ya, aun",
}
_PORTUGUESE = {
    0: "nao sei, sem problema",
    3: """^ | nao, | nao |, ^ | mas, ^ | pera, ^ | perai, nao funciona, nao funcionou, nao deu, nao esta,
        nao ta, nao estao, nao e, nao era, nao foi, nao vejo, nao aparece, nao apareceu, nao carrega,
        nao mudou, nao resolveu, nao quero, nao gostei, nao pedi, nao entendeu, nao faz sentido, voce nao,
        vc nao, ainda, continua dando, continua com, continua sem, continua igual, continua falhando,
        continua nao, mesmo erro, mesmo problema, mesma coisa, errado, errada, errados, errou, incorreto,
        incorreta, eu disse, eu falei, eu pedi, ja disse, ja falei, te disse, te falei, quis dizer, esqueceu,
        faltou, quebrou, quebrado, quebrada, estragou, apagou, removeu, por que voce, porque voce, pq vc,
        desfaz, desfaca, reverta, reverte, como estava, quantas vezes, tem certeza, parou de, sumiu, deu erro,
        piorou, porra, merda, a partir de agora, lembre se, nada acontece""",
    2: "de novo, novamente, em vez de, ao inves de, na verdade, falha, falhou, faltando, por que, nunca",
    1: "nao, mas, agora, deveria, erro, sempre, ja, ficou",
}
_FRENCH = {
    0: "pas de probleme, pas de souci, pas mal, sais pas, nhesite pas, nest ce pas",
    3: """^ | non, | non |, ^ | mais, ^ | pas, ^ | attends, arrete, marche pas, marche plus, fonctionne pas,
        fonctionne plus, toujours pas, toujours rien, toujours la, toujours le meme, toujours pareil,
        nest pas, cest pas, pas ca, pas ce que, pas comme ca, pas bon, pas du tout, va pas, vois pas,
        vois rien, vois toujours, saffiche pas, napparait pas, compile pas, veux pas, pas demande,
        pas compris, mal compris, tu nas pas, tas pas, tu ne, meme erreur, meme probleme, faux, fausse,
        mauvais, mauvaise, trompe, trompes, je tai dit, je tai demande, jai dit, javais dit, jai demande,
        javais demande, deja dit, je voulais, je parle de, je parlais, as oublie, tas oublie, casse, cassee,
        as supprime, pourquoi tu, pourquoi as tu, pourquoi tas, annule, remets, reviens, comme avant,
        combien de fois, tu es sur, es tu sur, a disparu, rien ne, se passe rien, rien change, persiste,
        pire, putain, merde, nimporte quoi, desormais, a partir de maintenant, encore une fois""",
    2: "encore, toujours, au lieu de, plutot, en fait, echoue, plante, manque, pourquoi, jamais, trop, tu as",
    1: "pas, mais, maintenant, devrait, erreur, probleme, deja, rien",
}
_GERMAN = {
    0: "kein problem, weiss nicht, nicht nur, nicht schlecht",
    3: """nein, ^ | nee, ^ | ne |, ^ | nicht, ^ | aber, ^ | doch, ^ | halt, ^ | stopp, ^ | warte, ^ | moment,
        funktioniert nicht, geht nicht, klappt nicht, stimmt nicht, passt nicht, lauft nicht, ist nicht,
        nicht funktioniert, nicht geklappt, nicht richtig, nicht korrekt, nicht mehr, so nicht, nicht das,
        nicht was, nicht angezeigt, nicht verstanden, immer noch, immernoch, noch immer, weiterhin,
        nach wie vor, schon wieder, gleiche fehler, gleicher fehler, selbe fehler, derselbe fehler,
        gleiche problem, gleiches problem, falsch, falsche, falschen, falscher, falsches, ich meinte,
        ich sagte, gesagt, gemeint, gebeten, ich wollte, vergessen, ubersehen, uebersehen, missverstanden,
        kaputt, warum hast, wieso hast, du solltest, ruckgangig, rueckgaengig, wie vorher, wie oft,
        bist du sicher, verschwunden, passiert nichts, nichts geandert, keinen sinn, schlechter, quatsch,
        unsinn, scheisse, verdammt, ab jetzt, in zukunft, merk dir, sehe keine, sehe nichts""",
    2: "nicht, wieder, statt, stattdessen, sondern, eigentlich, fehlt, fehlen, warum, wieso, du hast, leider",
    1: "aber, jetzt, doch, sollte, fehler, kein, keine, nichts, nie, immer, schon, nochmal, noch, fehl",
}

CUES = {
    weight: ",".join(language[weight] for language in (_SPANISH, _PORTUGUESE, _FRENCH, _GERMAN))
    for weight in range(4)
}
